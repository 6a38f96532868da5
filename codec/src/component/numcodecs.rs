//! `numcodecs:abc/codec`, for `linear-quantize.rs`.

use alloc::{string::String, vec, vec::Vec};

use bytemuck::{Pod, cast_slice};

use super::Component;
use super::bindings::exports::numcodecs::abc::codec::{
    self as wit, AnyArray, AnyArrayData, AnyArrayDtype, AnyArrayPrototype,
};
use crate::array::{ArrayType, Element};
use crate::dtype::Dtype;
use crate::error::{Error, Result, ensure, error};
use crate::linear_quantize::{Config, ID, SCHEMA};
use crate::tiles::Hints;
use crate::{arrays, settings};

type WitResult<T> = core::result::Result<T, wit::Error>;

impl From<Error> for wit::Error {
    fn from(error: Error) -> Self {
        Self { message: error.message, chain: Vec::new() }
    }
}

impl wit::Guest for Component {
    type Codec = Config;

    fn codec_id() -> String {
        ID.into()
    }

    fn codec_config_schema() -> String {
        SCHEMA.into()
    }
}

impl wit::GuestCodec for Config {
    fn from_config(config: String) -> WitResult<wit::Codec> {
        match settings::parse(&config)? {
            (Some(id), _) if id != ID => {
                Err(error!(InvalidConfig, "this interface serves `{ID}`, not `{id}`").into())
            }
            (_, settings) => Ok(wit::Codec::new(Self::from_json(settings)?)),
        }
    }

    fn encode(&self, array: AnyArray) -> WitResult<AnyArray> {
        let (dtype, data) = bytes_of(&array.data);
        let stream = arrays::encode(&self.to_json(), &array_type(dtype, &array.shape)?, data)?;
        drop(array);
        let word_bytes = self.scale.word_bytes();
        let data = match word_bytes {
            1 => AnyArrayData::U8(typed(&stream)?),
            2 => AnyArrayData::U16(typed(&stream)?),
            4 => AnyArrayData::U32(typed(&stream)?),
            _ => AnyArrayData::U64(typed(&stream)?),
        };
        Ok(AnyArray { data, shape: vec![(stream.len() / word_bytes) as u32] })
    }

    fn decode(&self, encoded: AnyArray) -> WitResult<AnyArray> {
        Ok(decode(self, encoded, None)?)
    }

    fn decode_into(&self, encoded: AnyArray, decoded: AnyArrayPrototype) -> WitResult<AnyArray> {
        Ok(decode(self, encoded, Some(array_type(decoded.dtype, &decoded.shape)?))?)
    }

    fn get_config(&self) -> WitResult<String> {
        Ok(self.to_json())
    }
}

/// The stream may come as words or, as Zarr hands it over, as plain bytes.
fn decode(config: &Config, encoded: AnyArray, expected: Option<ArrayType>) -> Result<AnyArray> {
    let hints = Hints { config: Some(config.to_json()), expected };
    let array = arrays::decode(bytes_of(&encoded.data).1, hints, None)?;
    drop(encoded);
    let shape = array.array_type.shape();
    ensure!(
        shape.iter().all(|&length| length <= u32::MAX.into()),
        LimitExceeded,
        "an axis of {shape:?} is too long for this interface"
    );
    let data = match config.dtype {
        Dtype::Float32 => AnyArrayData::F32(typed(&array.data)?),
        _ => AnyArrayData::F64(typed(&array.data)?),
    };
    Ok(AnyArray { data, shape: shape.iter().map(|&length| length as u32).collect() })
}

fn typed<T: Pod>(bytes: &[u8]) -> Result<Vec<T>> {
    let mut values = bytemuck::try_zeroed_vec(bytes.len() / size_of::<T>())
        .map_err(|()| error!(LimitExceeded, "there is no memory for {} bytes", bytes.len()))?;
    bytemuck::cast_slice_mut(&mut values).copy_from_slice(bytes);
    Ok(values)
}

macro_rules! dtypes {
    ($($case:ident: $dtype:ident),+) => {
        fn bytes_of(data: &AnyArrayData) -> (AnyArrayDtype, &[u8]) {
            match data {
                $(AnyArrayData::$case(values) => (AnyArrayDtype::$case, cast_slice(values)),)+
            }
        }

        fn array_type(dtype: AnyArrayDtype, shape: &[u32]) -> Result<ArrayType> {
            let dtype = match dtype { $(AnyArrayDtype::$case => Dtype::$dtype,)+ };
            ArrayType::new(Element::Typed(dtype), shape.iter().map(|&length| length.into()).collect())
        }
    };
}

dtypes! {
    U8: Uint8, U16: Uint16, U32: Uint32, U64: Uint64,
    I8: Int8, I16: Int16, I32: Int32, I64: Int64,
    F32: Float32, F64: Float64
}
