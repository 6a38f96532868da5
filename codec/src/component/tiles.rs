use alloc::{string::String, vec::Vec};
use core::cell::RefCell;

use super::bindings::Component;
use super::bindings::exports::linquant::codec::tiles::{self as wit, Error};
use super::types::spans;
use crate::protocol::TileOutput;
use crate::tiles::{self, Decoder, Encoder, Outline, Place, Step, TileJob};

impl wit::Guest for Component {
    type Encoder = RefCell<Encoder>;
    type Decoder = RefCell<Decoder>;

    fn scan_tile(plan: Vec<u8>, index: u64, data: Vec<u8>) -> Result<Vec<u8>, Error> {
        Ok(tiles::scan_tile(&plan, index, &data)?)
    }

    fn encode_tile(plan: Vec<u8>, index: u64, data: Vec<u8>) -> Result<wit::TileOutput, Error> {
        Ok(tiles::encode_tile(&plan, index, data)?.into())
    }

    fn decode_tile(plan: Vec<u8>, index: u64, bytes: Vec<u8>) -> Result<wit::TileOutput, Error> {
        Ok(tiles::decode_tile(&plan, index, bytes)?.into())
    }
}

impl wit::GuestEncoder for RefCell<Encoder> {
    fn open(config: String, array_type: wit::ArrayType) -> Result<wit::Encoder, Error> {
        Ok(wit::Encoder::new(Self::new(Encoder::open(&config, array_type.try_into()?)?)))
    }

    fn outline(&self) -> wit::Outline {
        let Outline { tiles, scans, max_encoded_size } = self.borrow().outline();
        wit::Outline { tiles, scans, max_encoded_size }
    }

    fn place(&self, index: u64) -> Result<wit::Place, Error> {
        Ok(self.borrow().place(index)?.into())
    }

    fn plan(&self) -> Vec<u8> {
        self.borrow().plan()
    }

    fn absorb(&self, note: Vec<u8>) -> Result<(), Error> {
        Ok(self.borrow_mut().absorb(&note)?)
    }

    fn start(&self) -> Result<Vec<u8>, Error> {
        Ok(self.borrow_mut().start()?)
    }

    fn finish(&self) -> Result<Vec<u8>, Error> {
        Ok(self.borrow_mut().finish()?)
    }
}

impl wit::GuestDecoder for RefCell<Decoder> {
    fn open(hints: wit::Hints, length: Option<u64>) -> Result<wit::Decoder, Error> {
        Ok(wit::Decoder::new(Self::new(Decoder::open(hints.try_into()?, length)?)))
    }

    fn next(&self) -> Result<wit::Step, Error> {
        Ok(match self.borrow_mut().next()? {
            Step::Fetch(span) => wit::Step::Fetch(span.into()),
            Step::Opened(info) => wit::Step::Opened(info.into()),
            Step::Tile(TileJob { index, bytes, place }) => {
                wit::Step::Tile(wit::TileJob { index, bytes: bytes.into(), place: place.into() })
            }
            Step::Done => wit::Step::Done,
        })
    }

    fn supply(&self, bytes: Vec<u8>) -> Result<(), Error> {
        Ok(self.borrow_mut().supply(bytes)?)
    }

    fn select(&self, region: Vec<wit::Span>) -> Result<(), Error> {
        Ok(self.borrow_mut().select(spans(region))?)
    }

    fn plan(&self) -> Vec<u8> {
        self.borrow().plan()
    }

    fn absorb(&self, note: Vec<u8>) -> Result<(), Error> {
        Ok(self.borrow_mut().absorb(&note)?)
    }

    fn finish(&self) -> Result<(), Error> {
        Ok(self.borrow_mut().finish()?)
    }
}

impl From<Place> for wit::Place {
    fn from(place: Place) -> Self {
        match place {
            Place::Run(run) => Self::Run(run.into()),
            Place::Block(spans) => Self::Block(spans.into_iter().map(Into::into).collect()),
        }
    }
}

impl From<TileOutput> for wit::TileOutput {
    fn from(TileOutput { bytes, note }: TileOutput) -> Self {
        Self { bytes, note }
    }
}
