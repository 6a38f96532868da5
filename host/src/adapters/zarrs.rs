//! The `linquant` codec for the [`zarrs`] crate.
//!
//! In Zarr metadata it is `{"name": "linquant", "configuration": {"abs_error": 0.01}}`.

use std::any::Any;
use std::borrow::Cow;
use std::num::NonZeroU64;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Once, OnceLock};

use serde_json::{Map, Value};
use zarrs::array::codec::api::{
    CodecRuntimePluginV3, PartialDecoderCapability, PartialEncoderCapability, register_codec_v3,
};
use zarrs::array::{
    ArrayBytes, ArrayBytesRaw, ArrayCodecTraits, ArrayPartialDecoderTraits,
    ArrayToBytesCodecTraits, BytesPartialDecoderTraits, BytesRepresentation, Codec, CodecError,
    CodecMetadataOptions, CodecOptions, CodecTraits, DataType, FillValue, Indexer,
    RecommendedConcurrency,
};
use zarrs::metadata::{Configuration, v3::MetadataV3};
use zarrs::plugin::{ExtensionName, PluginCreateError, ZarrVersion};
use zarrs::storage::StorageError;

use super::rewriting::refuse_transform;
use crate::array::ArrayType;
use crate::array::dtype::{Dtype, Endian};
use crate::array::layout::View;
use crate::coding::decode::Decoder;
use crate::coding::warnings;
use crate::error::{Error, Result, ensure, error};
use crate::sandbox::config::Config;
use crate::sandbox::runtime::fork;
use crate::sandbox::stream_info::Hints;
use crate::sandbox::{Sandbox, worthwhile_threads};

const NAME: &str = "linquant";
const ADAPTER: &str = "the Zarr codec";

/// Lets `zarrs` open arrays that use the codec. Calling it again does nothing.
pub fn register() {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| {
        register_codec_v3(CodecRuntimePluginV3::new(|name| name == NAME, from_metadata));
    });
}

fn from_metadata(metadata: &MetadataV3) -> std::result::Result<Codec, PluginCreateError> {
    let settings = metadata.configuration().map_or_else(Map::new, |it| it.clone().into());
    let codec = Linquant::stored(&Config::from_value(settings))
        .map_err(|error| PluginCreateError::Other(error.to_string()))?;
    Ok(Codec::ArrayToBytes(Arc::new(codec)))
}

/// The `linquant` array-to-bytes codec. It adds the array's own fill value to its fills.
///
/// Each chunk is encoded alone, so [`Config::rel_error`] and [`Config::bits`] leave seams between
/// chunks, and drift when one is rewritten.
#[derive(Clone, Debug)]
pub struct Linquant {
    sandbox: Sandbox,
    config: Config,
    /// As in the metadata, which has the name instead of an `id`.
    settings: Map<String, Value>,
    /// `zarrs` names the array with each chunk, but a codec seldom serves a second one.
    first_array: OnceLock<ArrayConfig>,
    has_warned: Arc<AtomicBool>,
}

/// The config, resolved for one dtype and fill value.
#[derive(Clone, Debug)]
struct ArrayConfig {
    dtype: Dtype,
    own_fill: Vec<u8>,
    config: Config,
}

impl Linquant {
    /// Checks the config, and calls [`register`] so that the array can be opened again.
    ///
    /// A [`Transform`](crate::Transform) is refused, though chunks that have one are read.
    pub fn new(config: &Config) -> Result<Self> {
        let codec = Self::stored(config)?;
        refuse_transform(&codec.config, ADAPTER)?;
        Ok(codec)
    }

    /// An array that is already stored must open, even if it cannot be written to.
    fn stored(config: &Config) -> Result<Self> {
        let sandbox = Sandbox::new()?;
        let config = sandbox.check_config(config)?;
        let mut settings = config.settings().unwrap_or_default();
        let id = settings.remove("id").unwrap_or_default();
        ensure!(id == NAME, InvalidConfig, "the Zarr codec `{NAME}` cannot have the id {id}");
        register();
        Ok(Self {
            sandbox,
            config,
            settings,
            first_array: OnceLock::new(),
            has_warned: Arc::default(),
        })
    }

    /// What is probably a mistake in the config, for an array of this data type. Writing logs these
    /// too, through the [`log`] crate.
    pub fn warnings(&self, data_type: &DataType) -> Result<Vec<String>> {
        Ok(self.sandbox.resolve(&self.config, dtype_of(data_type)?, None)?.warnings)
    }

    /// The config for an array: its fill value pads chunks, and must not widen their range.
    fn config_for(&self, data_type: &DataType, own: &FillValue) -> Result<Cow<'_, Config>> {
        let (dtype, native) = (dtype_of(data_type)?, own.as_ne_bytes());
        if let Some(first) = self.first_array.get()
            && (first.dtype, first.own_fill.as_slice()) == (dtype, native)
        {
            return Ok(Cow::Borrowed(&first.config));
        }
        let mut scratch = Vec::new();
        let little = View::new(native, ArrayType::new(dtype, &[])?)
            .map_err(|_| error!(InvalidInput, "the array's fill value is not a {dtype}"))?
            .read_all(&mut scratch)?
            .to_vec();
        let config = self.sandbox.resolve(&self.config, dtype, Some(&little))?.config;
        let _delay = fork::delay();
        self.first_array.get_or_init(|| ArrayConfig {
            dtype,
            own_fill: native.to_vec(),
            config: config.clone(),
        });
        Ok(Cow::Owned(config))
    }

    fn sandbox(&self, options: &CodecOptions) -> Sandbox {
        self.sandbox.clone().with_threads(options.concurrent_target())
    }

    fn decoder<'a>(
        &self,
        encoded: &'a [u8],
        chunk: ArrayType,
        options: &CodecOptions,
    ) -> Result<Decoder<'a>> {
        self.sandbox(options).decoder(encoded, &Hints::new().with_array_type(chunk))
    }
}

fn dtype_of(data_type: &DataType) -> Result<Dtype> {
    let name = data_type.name_v3().unwrap_or_default();
    let name = match &*name {
        "complex_float32" => "complex64",
        "complex_float64" => "complex128",
        name => name,
    };
    let dtype = name.parse().ok().filter(|&dtype| dtype != Dtype::Bitmask);
    dtype.ok_or_else(|| {
        error!(InvalidInput, "`{NAME}` cannot hold the data type `{name}`; use `bytes`")
    })
}

fn chunk_type(shape: &[NonZeroU64], data_type: &DataType) -> Result<ArrayType> {
    let shape: Vec<_> = shape.iter().map(|len| len.get()).collect();
    ArrayType::new(dtype_of(data_type)?, &shape)
}

fn read(decoder: Decoder<'_>) -> Result<ArrayBytes<'static>> {
    Ok(decoder.read_values::<u8>(Endian::NATIVE)?.into())
}

fn failed(error: Error) -> CodecError {
    CodecError::Other(error.to_string())
}

impl ExtensionName for Linquant {
    fn name(&self, version: ZarrVersion) -> Option<Cow<'static, str>> {
        matches!(version, ZarrVersion::V3).then_some(NAME.into())
    }
}

impl CodecTraits for Linquant {
    fn as_any(&self) -> &dyn Any {
        self
    }

    fn configuration(&self, _: ZarrVersion, _: &CodecMetadataOptions) -> Option<Configuration> {
        Some(self.settings.clone().into())
    }

    fn partial_decoder_capability(&self) -> PartialDecoderCapability {
        // A stream's index is found from its length, which `zarrs` does not tell a codec.
        PartialDecoderCapability { partial_read: false, partial_decode: true }
    }

    fn partial_encoder_capability(&self) -> PartialEncoderCapability {
        PartialEncoderCapability { partial_encode: false }
    }
}

impl ArrayCodecTraits for Linquant {
    fn recommended_concurrency(
        &self,
        shape: &[NonZeroU64],
        data_type: &DataType,
    ) -> std::result::Result<RecommendedConcurrency, CodecError> {
        let size = chunk_type(shape, data_type).map_err(failed)?.byte_len();
        Ok(RecommendedConcurrency::new_maximum(worthwhile_threads(size).max(1)))
    }
}

impl ArrayToBytesCodecTraits for Linquant {
    fn into_dyn(self: Arc<Self>) -> Arc<dyn ArrayToBytesCodecTraits> {
        self
    }

    fn encoded_representation(
        &self,
        shape: &[NonZeroU64],
        data_type: &DataType,
        fill_value: &FillValue,
    ) -> std::result::Result<BytesRepresentation, CodecError> {
        let config = self.config_for(data_type, fill_value).map_err(failed)?;
        let chunk = chunk_type(shape, data_type).map_err(failed)?;
        let most = self.sandbox.max_encoded_size(&config, &chunk).map_err(failed)?;
        Ok(BytesRepresentation::BoundedSize(most))
    }

    fn encode<'a>(
        &self,
        bytes: ArrayBytes<'a>,
        shape: &[NonZeroU64],
        data_type: &DataType,
        fill_value: &FillValue,
        options: &CodecOptions,
    ) -> std::result::Result<ArrayBytesRaw<'a>, CodecError> {
        if self.settings.contains_key("transform") {
            refuse_transform(&self.config, ADAPTER).map_err(failed)?;
        }
        let config = self.config_for(data_type, fill_value).map_err(failed)?;
        // A resolved config has lost the spelling of a fill that became zero or infinity.
        if !self.has_warned.swap(true, Relaxed) {
            warnings::log(&self.warnings(data_type).map_err(failed)?);
        }
        let bytes = bytes.into_fixed()?;
        let view = chunk_type(shape, data_type).and_then(|chunk| View::new(&bytes, chunk));
        Ok(view
            .and_then(|view| self.sandbox(options).encode(&config, view))
            .map_err(failed)?
            .into())
    }

    fn decode<'a>(
        &self,
        bytes: ArrayBytesRaw<'a>,
        shape: &[NonZeroU64],
        data_type: &DataType,
        _: &FillValue,
        options: &CodecOptions,
    ) -> std::result::Result<ArrayBytes<'a>, CodecError> {
        let chunk = chunk_type(shape, data_type).map_err(failed)?;
        self.decoder(&bytes, chunk, options).and_then(read).map_err(failed)
    }

    fn partial_decoder(
        self: Arc<Self>,
        input: Arc<dyn BytesPartialDecoderTraits>,
        shape: &[NonZeroU64],
        data_type: &DataType,
        fill_value: &FillValue,
        _: &CodecOptions,
    ) -> std::result::Result<Arc<dyn ArrayPartialDecoderTraits>, CodecError> {
        let chunk = chunk_type(shape, data_type).map_err(failed)?;
        let (data_type, fill_value) = (data_type.clone(), fill_value.clone());
        Ok(Arc::new(PartialDecoder { codec: self, input, chunk, data_type, fill_value }))
    }
}

/// Decodes only the tiles of a chunk that a subset touches.
struct PartialDecoder {
    codec: Arc<Linquant>,
    input: Arc<dyn BytesPartialDecoderTraits>,
    chunk: ArrayType,
    data_type: DataType,
    fill_value: FillValue,
}

impl ArrayPartialDecoderTraits for PartialDecoder {
    fn data_type(&self) -> &DataType {
        &self.data_type
    }

    fn exists(&self) -> std::result::Result<bool, StorageError> {
        self.input.exists()
    }

    fn size_held(&self) -> usize {
        self.input.size_held()
    }

    fn partial_decode(
        &self,
        indexer: &dyn Indexer,
        options: &CodecOptions,
    ) -> std::result::Result<ArrayBytes<'_>, CodecError> {
        let Some(encoded) = self.input.decode(options)? else {
            return Ok(ArrayBytes::new_fill_value(
                &self.data_type,
                indexer.len(),
                &self.fill_value,
            )?);
        };
        let decoder = self.codec.decoder(&encoded, self.chunk.clone(), options).map_err(failed)?;
        if let Some(subset) = indexer.as_array_subset() {
            return decoder.select(&subset.to_ranges()).and_then(read).map_err(failed);
        }
        let whole = read(decoder).map_err(failed)?;
        Ok(whole.extract_array_subset(indexer, self.chunk.shape(), &self.data_type)?.into_owned())
    }

    fn supports_partial_decode(&self) -> bool {
        true
    }
}
