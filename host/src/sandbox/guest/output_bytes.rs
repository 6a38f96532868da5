//! A `list<u8>` that goes from a guest's memory straight to where it is wanted.
//!
//! wasmtime runs the guest's `post-return`, which frees the list, before a call returns. So the only
//! way to avoid a copy into a `Vec` is to take the bytes while they are lifted. That needs the items
//! which wasmtime exposes for its derive macros; they may change with its major version.
//! That copy adds 7% to the time of decoding float32 at the default packing.

use std::cell::Cell;
use std::ptr::NonNull;

use wasmtime::component::__internal::{CanonicalAbiInfo, InstanceType, InterfaceType, LiftContext};
use wasmtime::component::{ComponentType, Lift, WasmList};

type Receiver<'a> = dyn FnMut(&[u8]) + 'a;

thread_local! {
    static RECEIVER: Cell<Option<NonNull<Receiver<'static>>>> = const { Cell::new(None) };
}

/// Stands in an answer for bytes that the receiver has had.
pub struct OutputBytes;

/// Makes a call, and gives `receiver` the bytes of the first [`OutputBytes`] in its answer.
pub(super) fn receive<T>(receiver: &mut Receiver<'_>, call: impl FnOnce() -> T) -> T {
    struct Withdraw;

    impl Drop for Withdraw {
        fn drop(&mut self) {
            RECEIVER.set(None);
        }
    }

    // SAFETY: only the lifetime changes, and the pointer is withdrawn before the borrow ends.
    let receiver = unsafe {
        std::mem::transmute::<NonNull<Receiver<'_>>, NonNull<Receiver<'static>>>(receiver.into())
    };
    RECEIVER.set(Some(receiver));
    let _withdraw = Withdraw;
    call()
}

fn deliver(context: &LiftContext<'_>, start: u32, len: usize) -> wasmtime::Result<OutputBytes> {
    let mut receiver = RECEIVER.take().ok_or_else(|| wasmtime::Error::msg("unexpected bytes"))?;
    // SAFETY: `receive` is still borrowing the receiver, and taking the pointer made it unique.
    let receiver = unsafe { receiver.as_mut() };
    receiver(&context.memory()[start as usize..][..len]);
    Ok(OutputBytes)
}

// SAFETY: the type and layout are those of `WasmList<u8>`.
unsafe impl ComponentType for OutputBytes {
    type Lower = <WasmList<u8> as ComponentType>::Lower;

    const ABI: CanonicalAbiInfo = WasmList::<u8>::ABI;

    fn typecheck(found: &InterfaceType, types: &InstanceType<'_>) -> wasmtime::Result<()> {
        WasmList::<u8>::typecheck(found, types)
    }
}

// SAFETY: `WasmList<u8>` does the lifting, which checks the list against the guest's memory. It
// keeps the address private, so that is read again: the canonical ABI puts it first.
unsafe impl Lift for OutputBytes {
    fn linear_lift_from_flat(
        context: &mut LiftContext<'_>,
        found: InterfaceType,
        flat: &Self::Lower,
    ) -> wasmtime::Result<Self> {
        let list = WasmList::<u8>::linear_lift_from_flat(context, found, flat)?;
        deliver(context, flat[0].get_u32(), list.len())
    }

    fn linear_lift_from_memory(
        context: &mut LiftContext<'_>,
        found: InterfaceType,
        bytes: &[u8],
    ) -> wasmtime::Result<Self> {
        let list = WasmList::<u8>::linear_lift_from_memory(context, found, bytes)?;
        deliver(context, u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]), list.len())
    }
}
