//! The type of an array in a guest's answer, for the receiver of the elements that follow it.

use std::cell::Cell;

use wasmtime::component::__internal::{CanonicalAbiInfo, InstanceType, InterfaceType, LiftContext};
use wasmtime::component::{ComponentType, Lift, WasmStr};

use super::wire::ArrayType;

thread_local! {
    static TYPE: Cell<Option<ArrayType>> = const { Cell::new(None) };
}

/// A `stream-info` whose type goes ahead to the receiver of the elements, and whose text is not read.
#[derive(ComponentType, Lift)]
#[component(record)]
pub struct UnreadInfo {
    #[component(name = "array-type")]
    _array_type: OutputType,
    #[component(name = "config")]
    _config: WasmStr,
    #[component(name = "details")]
    _details: WasmStr,
}

/// Stands in an answer for the type of the bytes that follow it, which their receiver can take.
pub struct OutputType;

impl OutputType {
    pub(super) fn take() -> Option<ArrayType> {
        TYPE.take()
    }

    fn announce(array_type: ArrayType) -> Self {
        TYPE.set(Some(array_type));
        Self
    }
}

// SAFETY: the type and layout are those of `ArrayType`.
unsafe impl ComponentType for OutputType {
    type Lower = <ArrayType as ComponentType>::Lower;

    const ABI: CanonicalAbiInfo = ArrayType::ABI;

    fn typecheck(found: &InterfaceType, types: &InstanceType<'_>) -> wasmtime::Result<()> {
        ArrayType::typecheck(found, types)
    }
}

// SAFETY: `ArrayType` does the lifting.
unsafe impl Lift for OutputType {
    fn linear_lift_from_flat(
        context: &mut LiftContext<'_>,
        found: InterfaceType,
        flat: &Self::Lower,
    ) -> wasmtime::Result<Self> {
        ArrayType::linear_lift_from_flat(context, found, flat).map(Self::announce)
    }

    fn linear_lift_from_memory(
        context: &mut LiftContext<'_>,
        found: InterfaceType,
        bytes: &[u8],
    ) -> wasmtime::Result<Self> {
        ArrayType::linear_lift_from_memory(context, found, bytes).map(Self::announce)
    }
}
