//! The ways to run a case: the scalar definitions natively, or the component in a sandbox.

use std::ops::Range;

use linquant::{ArrayType, Config, Element, Hints, Sandbox, View};
use linquant_codec as native;

use super::case::Case;

/// Bytes, or the kind of error as the WIT spells it.
pub type Outcome = Result<Vec<u8>, String>;

pub trait Engine {
    fn encode(&self, case: &Case, input: &[u8]) -> Outcome;
    fn decode(&self, case: &Case, stream: &[u8], region: Option<&[Range<u64>]>) -> Outcome;
}

fn needs_config(case: &Case) -> bool {
    case.codec != "linquant"
}

fn needs_type(case: &Case) -> bool {
    matches!(case.codec, "bytes" | "packbits")
}

pub struct Native;

impl Native {
    fn array_type(case: &Case) -> native::array_type::ArrayType {
        let element = match case.element {
            Element::Opaque { width, swap_unit } => {
                native::array_type::Element::Opaque { width, swap_unit }
            }
            typed => {
                let mut all = native::dtype::Dtype::ALL.iter();
                native::array_type::Element::Typed(
                    *all.find(|it| it.name() == typed.to_string()).unwrap(),
                )
            }
        };
        native::array_type::ArrayType::new(element, case.shape.clone()).unwrap()
    }

    fn kind(error: native::error::Error) -> String {
        use native::error::ErrorKind::*;
        let name = match error.kind {
            InvalidConfig => "invalid-config",
            InvalidInput => "invalid-input",
            CorruptStream => "corrupt-stream",
            Unsupported => "unsupported",
            LimitExceeded => "limit-exceeded",
        };
        name.to_owned()
    }
}

impl Engine for Native {
    fn encode(&self, case: &Case, input: &[u8]) -> Outcome {
        native::arrays::encode(&case.config, &Self::array_type(case), input).map_err(Self::kind)
    }

    fn decode(&self, case: &Case, stream: &[u8], region: Option<&[Range<u64>]>) -> Outcome {
        let hints = native::tiles::Hints {
            config: needs_config(case).then(|| case.config.clone()),
            expected: needs_type(case).then(|| Self::array_type(case)),
        };
        let array = native::arrays::decode(stream, hints, region.map(<[_]>::to_vec));
        array.map(|array| array.data).map_err(Self::kind)
    }
}

impl Engine for Sandbox {
    fn encode(&self, case: &Case, input: &[u8]) -> Outcome {
        let array_type = ArrayType::new(case.element, &case.shape).unwrap();
        View::new(input, array_type)
            .map(|view| view.with_endian(linquant::Endian::Little))
            .and_then(|view| Sandbox::encode(self, &Config::from_json(&case.config), view))
            .map_err(|error| error.kind().name().to_owned())
    }

    fn decode(&self, case: &Case, stream: &[u8], region: Option<&[Range<u64>]>) -> Outcome {
        let mut hints = Hints::new();
        if needs_config(case) {
            hints = hints.with_config(Config::from_json(&case.config));
        }
        if needs_type(case) {
            hints = hints.with_array_type(ArrayType::new(case.element, &case.shape).unwrap());
        }
        self.decoder(stream, &hints)
            .and_then(|decoder| match region {
                Some(region) => decoder.select(region),
                None => Ok(decoder),
            })
            .and_then(|decoder| decoder.read_array())
            .map(|array| array.into_bytes())
            .map_err(|error| error.kind().name().to_owned())
    }
}
