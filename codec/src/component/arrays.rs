use alloc::{string::String, vec::Vec};

use super::bindings::Component;
use super::bindings::exports::linquant::codec::arrays::{
    Array, ArrayType, Error, Guest, Hints, Span, StreamInfo,
};
use super::types::spans;
use crate::arrays;

impl Guest for Component {
    fn config_schema(id: String) -> Result<String, Error> {
        Ok(arrays::config_schema(&id)?.into())
    }

    fn check_config(config: String) -> Result<String, Error> {
        Ok(arrays::check_config(&config)?)
    }

    fn max_encoded_size(config: String, array_type: ArrayType) -> Result<u64, Error> {
        Ok(arrays::max_encoded_size(&config, &array_type.try_into()?)?)
    }

    fn encode(config: String, array: Array) -> Result<Vec<u8>, Error> {
        Ok(arrays::encode_held(&config, &array.array_type.try_into()?, array.data.into())?)
    }

    fn decode(encoded: Vec<u8>, hints: Hints, region: Option<Vec<Span>>) -> Result<Array, Error> {
        let array = arrays::decode(&encoded, hints.try_into()?, region.map(spans))?;
        Ok(Array { array_type: array.array_type.into(), data: array.data })
    }

    fn decode_within(
        encoded: Vec<u8>,
        hints: Hints,
        max_bytes: u64,
    ) -> Result<Option<(StreamInfo, Vec<u8>)>, Error> {
        let decoded = arrays::decode_held_within(encoded.into(), hints.try_into()?, max_bytes)?;
        Ok(decoded.map(|(info, data)| (info.into(), data)))
    }

    fn inspect(encoded: Vec<u8>, hints: Hints) -> Result<StreamInfo, Error> {
        Ok(arrays::inspect(&encoded, hints.try_into()?)?.into())
    }
}
