//! Calls to the interfaces of `linquant:codec` and `linquant:config`.

use std::ops::Range;

use wasmtime::component::{Instance, ResourceAny, TypedFunc};

use super::output_bytes::OutputBytes;
use super::output_type::{OutputType, UnreadInfo};
use super::{functions::functions, input_bytes::InputBytes, json::json_object, output_bytes, wire};
use crate::array::ArrayType;
use crate::array::dtype::Dtype;
use crate::array::layout::{Place, copy_bytes};
use crate::error::{Result, ensure, error, printable};
use crate::sandbox::config::Config;
use crate::sandbox::resolved::Resolved;
use crate::sandbox::runtime::{Confined, clock};
use crate::sandbox::stream_info::{Hints, StreamInfo};

pub(super) const ARRAYS: &str = "linquant:codec/arrays@1.0.0";
pub(super) const TILES: &str = "linquant:codec/tiles@1.0.0";
const RESOLVER: &str = "linquant:config/resolver@1.1.0";
const RULES: &str = "linquant:config/rules@1.1.0";
const SENTINELS: &str = "linquant:config/sentinels@1.1.0";

/// The most bytes in a span of a stream, and in an encoded tile.
const MAX_SPAN: u64 = 4 << 20;
/// The most bytes in a plan or a note.
const MAX_MESSAGE: usize = 64 << 10;
const MAX_SCANS: u32 = 8;
/// Further warnings are dropped.
const MAX_WARNINGS: usize = 64;

// A function that takes these can be called with shorter borrows.
type Text = &'static str;
type Bytes = &'static [u8];
type Data = InputBytes<'static>;
type Fallible<T> = std::result::Result<T, wire::Error>;

functions! {
    config_schema = ARRAYS "config-schema": (Text) -> Fallible<String>;
    check_config = ARRAYS "check-config": (Text) -> Fallible<String>;
    max_encoded_size = ARRAYS "max-encoded-size": (Text, wire::ArrayType) -> Fallible<u64>;
    encode = ARRAYS "encode": (Text, wire::Array<Data>) -> Fallible<OutputBytes>;
    open_encoder = TILES "[static]encoder.open": (Text, wire::ArrayType) -> Fallible<ResourceAny>;
    outline = TILES "[method]encoder.outline": (ResourceAny) -> wire::Outline;
    place = TILES "[method]encoder.place": (ResourceAny, u64) -> Fallible<wire::Place>;
    encoder_plan = TILES "[method]encoder.plan": (ResourceAny) -> Vec<u8>;
    encoder_absorb = TILES "[method]encoder.absorb": (ResourceAny, Bytes) -> Fallible<()>;
    start = TILES "[method]encoder.start": (ResourceAny) -> Fallible<Vec<u8>>;
    finish_encoder = TILES "[method]encoder.finish": (ResourceAny) -> Fallible<Vec<u8>>;
    scan_tile = TILES "scan-tile": (Bytes, u64, Data) -> Fallible<Vec<u8>>;
    encode_tile = TILES "encode-tile": (Bytes, u64, Data) -> Fallible<wire::TileOutput>;
    open_decoder = TILES "[static]decoder.open": (wire::Hints, Option<u64>) -> Fallible<ResourceAny>;
    next = TILES "[method]decoder.next": (ResourceAny) -> Fallible<wire::Step>;
    supply = TILES "[method]decoder.supply": (ResourceAny, Bytes) -> Fallible<()>;
    select = TILES "[method]decoder.select": (ResourceAny, Vec<wire::Span>) -> Fallible<()>;
    decoder_plan = TILES "[method]decoder.plan": (ResourceAny) -> Vec<u8>;
    decoder_absorb = TILES "[method]decoder.absorb": (ResourceAny, Bytes) -> Fallible<()>;
    finish_decoder = TILES "[method]decoder.finish": (ResourceAny) -> Fallible<()>;
    decode_tile = TILES "decode-tile": (Bytes, u64, Data) -> Fallible<wire::TileOutput>;
    ? decode_within = ARRAYS "decode-within": (Bytes, wire::Hints, u64) -> Fallible<Option<(wire::StreamInfo, OutputBytes)>>;
    ? decode_elements = ARRAYS "decode-within": (Bytes, wire::Hints, u64) -> Fallible<Option<(UnreadInfo, OutputBytes)>>;
    ? resolve = RESOLVER "resolve": (Text, wire::Dtype, Option<wire::Fill>) -> Fallible<wire::Resolved>;
    ? max_fills = RULES "max-fills": () -> u32;
    ? netcdf_fill = RULES "netcdf-fill": (wire::Dtype) -> Option<Vec<u8>>;
    ? trial_bounds = RULES "trial-bounds": (f64) -> Vec<f64>;
    ? listed = SENTINELS "listed": (wire::Dtype) -> Vec<Vec<u8>>;
    ? kept = SENTINELS "kept": (wire::Dtype, Bytes) -> Fallible<Vec<Vec<u8>>>;
}

/// The guest's encoder or decoder.
#[derive(Clone, Copy)]
pub(crate) struct Object {
    resource: ResourceAny,
    is_encoder: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum TileFunction {
    Scan,
    Encode,
    Decode,
}

/// What a decoder wants next. The place is not checked yet.
pub(crate) enum Step {
    Fetch(Range<u64>),
    Opened(StreamInfo),
    Tile { index: u64, bytes: Range<u64>, place: Place },
    Done,
}

pub(crate) struct Linquant<'a> {
    pub store: &'a mut Confined,
    pub(super) functions: &'a Functions,
}

impl Linquant<'_> {
    pub fn config_schema(&mut self, id: &str) -> Result<String> {
        json_object(self.store.call(self.functions.config_schema, (id,))??, "schema")
    }

    pub fn check_config(&mut self, config: &Config) -> Result<Config> {
        let canonical = self.store.call(self.functions.check_config, (config.as_json(),))??;
        json_object(canonical, "config").map(Config::from_json)
    }

    pub fn resolve(
        &mut self,
        config: &Config,
        dtype: Dtype,
        own_fill: Option<&[u8]>,
    ) -> Result<Resolved> {
        let Some(function) = self.functions.resolve else {
            ensure!(own_fill.is_none(), Unsupported, "the component does not export `{RESOLVER}`");
            return self.check_config(config).map(Resolved::unknown);
        };
        let own_fill = own_fill.map(|bytes| wire::Fill::Bytes(bytes.to_vec()));
        let answer = self.store.call(function, (config.as_json(), dtype.into(), own_fill))??;
        ensure!(
            answer.fills.iter().all(|fill| fill.len() == dtype.bits().div_ceil(8) as usize),
            ComponentFault,
            "the component returned a fill that is not one {dtype}"
        );
        Ok(Resolved {
            config: Config::from_json(json_object(answer.config, "config")?),
            fills: answer.fills,
            is_lossless: answer.lossless,
            warnings: answer.warnings.iter().take(MAX_WARNINGS).map(|it| printable(it)).collect(),
        })
    }

    pub fn max_fills(&mut self) -> Result<usize> {
        Ok(self.store.call(rule(self.functions.max_fills)?, ())? as usize)
    }

    pub fn netcdf_fill(&mut self, dtype: Dtype) -> Result<Option<Vec<u8>>> {
        self.store.call(rule(self.functions.netcdf_fill)?, (dtype.into(),))
    }

    pub fn trial_bounds(&mut self, span: f64) -> Result<Vec<f64>> {
        self.store.call(rule(self.functions.trial_bounds)?, (span,))
    }

    pub fn listed_sentinels(&mut self, dtype: Dtype) -> Result<Vec<Vec<u8>>> {
        self.store.call(rule(self.functions.listed)?, (dtype.into(),))
    }

    pub fn kept_sentinels(&mut self, dtype: Dtype, numbers: &[u8]) -> Result<Vec<Vec<u8>>> {
        Ok(self.store.call(rule(self.functions.kept)?, (dtype.into(), numbers))??)
    }

    pub fn max_encoded_size(&mut self, config: &Config, array_type: &ArrayType) -> Result<u64> {
        let parameters = (config.as_json(), array_type.into());
        Ok(self.store.call(self.functions.max_encoded_size, parameters)??)
    }

    /// Encodes a whole array in one call.
    pub fn encode(
        &mut self,
        config: &Config,
        array_type: &ArrayType,
        data: &[u8],
        deliver: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let data = InputBytes { len: data.len(), write: &|to| copy_bytes(data, to) };
        let parameters = (config.as_json(), wire::Array { array_type: array_type.into(), data });
        receive(deliver, || Ok(self.store.call(self.functions.encode, parameters)??)).map(drop)
    }

    /// Decodes a whole stream in one call. `None` if its array is too large, or if it is refused:
    /// the steps of a decoder then say why, each in its turn. The elements are not checked yet.
    pub fn decode_within(
        &mut self,
        encoded: &[u8],
        hints: &Hints,
        max_bytes: u64,
        deliver: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<Option<StreamInfo>> {
        let Some(function) = self.functions.decode_within else { return Ok(None) };
        let parameters = (encoded, wire_hints(hints), max_bytes);
        match receive(deliver, || self.store.call(function, parameters))? {
            Ok(Some((info, _))) => stream_info(info).map(Some),
            _ => Ok(None),
        }
    }

    /// As [`Self::decode_within`], for a caller that has no hints and wants only the array.
    pub fn decode_elements_within(
        &mut self,
        encoded: &[u8],
        max_bytes: u64,
        deliver: &mut dyn FnMut(&ArrayType, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let Some(function) = self.functions.decode_elements else { return Ok(()) };
        let mut deliver_typed = |bytes: &[u8]| {
            let untyped = || error!(ComponentFault, "the component named no type for its array");
            deliver(&OutputType::take().ok_or_else(untyped)?.try_into()?, bytes)
        };
        let parameters = (encoded, wire_hints(&Hints::new()), max_bytes);
        receive(&mut deliver_typed, || self.store.call(function, parameters)).map(drop)
    }

    pub fn open_encoder(&mut self, config: &Config, array_type: &ArrayType) -> Result<Object> {
        let parameters = (config.as_json(), array_type.into());
        let resource = self.store.call(self.functions.open_encoder, parameters)??;
        Ok(Object { resource: self.store.hold(resource), is_encoder: true })
    }

    pub fn outline(&mut self, encoder: Object) -> Result<wire::Outline> {
        let outline = self.store.call(self.functions.outline, (encoder.resource,))?;
        ensure!(
            outline.scans <= MAX_SCANS,
            ComponentFault,
            "the component asked for {} scans; the most is {MAX_SCANS}",
            outline.scans
        );
        Ok(outline)
    }

    /// The place is not checked yet.
    pub fn place(&mut self, encoder: Object, index: u64) -> Result<Place> {
        Ok(self.store.call(self.functions.place, (encoder.resource, index))??.into())
    }

    pub fn start(&mut self, encoder: Object) -> Result<Vec<u8>> {
        Ok(self.store.call(self.functions.start, (encoder.resource,))??)
    }

    pub fn finish_encoder(&mut self, encoder: Object) -> Result<Vec<u8>> {
        // An index grows with the array.
        self.store.allow_large_answers();
        Ok(self.store.call(self.functions.finish_encoder, (encoder.resource,))??)
    }

    pub fn open_decoder(&mut self, hints: &Hints, length: Option<u64>) -> Result<Object> {
        let resource =
            self.store.call(self.functions.open_decoder, (wire_hints(hints), length))??;
        Ok(Object { resource: self.store.hold(resource), is_encoder: false })
    }

    pub fn next(&mut self, decoder: Object) -> Result<Step> {
        Ok(match self.store.call(self.functions.next, (decoder.resource,))?? {
            wire::Step::Fetch(span) => Step::Fetch(stream_span(span)?),
            wire::Step::Opened(info) => Step::Opened(stream_info(info)?),
            wire::Step::Tile(wire::TileJob { index, bytes, place }) => {
                Step::Tile { index, bytes: stream_span(bytes)?, place: place.into() }
            }
            wire::Step::Done => Step::Done,
        })
    }

    pub fn supply(&mut self, decoder: Object, bytes: &[u8]) -> Result<()> {
        Ok(self.store.call(self.functions.supply, (decoder.resource, bytes))??)
    }

    pub fn select(&mut self, decoder: Object, region: &[Range<u64>]) -> Result<()> {
        let spans = region.iter().map(|axis| wire::Span { start: axis.start, end: axis.end });
        Ok(self.store.call(self.functions.select, (decoder.resource, spans.collect()))??)
    }

    pub fn finish_decoder(&mut self, decoder: Object) -> Result<()> {
        Ok(self.store.call(self.functions.finish_decoder, (decoder.resource,))??)
    }

    pub fn plan(&mut self, object: Object) -> Result<Vec<u8>> {
        let Functions { encoder_plan, decoder_plan, .. } = self.functions;
        let plan = if object.is_encoder { encoder_plan } else { decoder_plan };
        short(self.store.call(*plan, (object.resource,))?, "plan")
    }

    pub fn absorb(&mut self, object: Object, note: &[u8]) -> Result<()> {
        let Functions { encoder_absorb, decoder_absorb, .. } = self.functions;
        let absorb = if object.is_encoder { encoder_absorb } else { decoder_absorb };
        Ok(self.store.call(*absorb, (object.resource, note))??)
    }

    /// Runs one tile from its plan, index and input, hands any output to `deliver`, and returns the note.
    pub fn tile(
        &mut self,
        function: TileFunction,
        parameters: (&[u8], u64, InputBytes<'_>),
        deliver: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<Vec<u8>> {
        let function = match function {
            TileFunction::Scan => {
                return short(self.store.call(self.functions.scan_tile, parameters)??, "note");
            }
            TileFunction::Encode => self.functions.encode_tile,
            TileFunction::Decode => self.functions.decode_tile,
        };
        short(receive(deliver, || Ok(self.store.call(function, parameters)??))?.note, "note")
    }
}

fn rule<F>(function: Option<F>) -> Result<F> {
    let absent =
        || error!(Unsupported, "the component does not export `{RULES}` and `{SENTINELS}`");
    function.ok_or_else(absent)
}

fn wire_hints(hints: &Hints) -> wire::Hints {
    let config = hints.config.as_ref().map(Config::to_string);
    wire::Hints { config, expected: hints.array_type.as_ref().map(Into::into) }
}

fn stream_info(info: wire::StreamInfo) -> Result<StreamInfo> {
    Ok(StreamInfo {
        array_type: info.array_type.try_into()?,
        config: Config::from_json(json_object(info.config, "config")?),
        details: json_object(info.details, "description of the stream")?,
    })
}

/// Makes a call whose answer holds one [`OutputBytes`].
fn receive<T>(
    deliver: &mut dyn FnMut(&[u8]) -> Result<()>,
    call: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let mut deliver_if_short = |bytes: &[u8]| {
        let len = bytes.len() as u64;
        ensure!(len <= MAX_SPAN, ComponentFault, "the component returned a tile of {len} bytes");
        deliver(bytes)
    };
    let mut delivery = Ok(());
    let mut receiver = |bytes: &[u8]| delivery = clock::uncharged(|| deliver_if_short(bytes));
    let answer = output_bytes::receive(&mut receiver, call)?;
    delivery.map(|()| answer)
}

fn short(message: Vec<u8>, what: &str) -> Result<Vec<u8>> {
    ensure!(
        message.len() <= MAX_MESSAGE,
        ComponentFault,
        "the component returned a {what} of {} bytes; the most is {MAX_MESSAGE}",
        message.len()
    );
    Ok(message)
}

fn stream_span(wire::Span { start, end }: wire::Span) -> Result<Range<u64>> {
    ensure!(
        start <= end && end - start <= MAX_SPAN,
        ComponentFault,
        "the component asked for bytes {start} to {end} of the stream; a span holds 0 to {MAX_SPAN}"
    );
    Ok(start..end)
}
