//! Prediction, as differences along the last three axes of a tile that is read as one long row.

mod choice;
mod cost;
mod difference;
mod predictor;

pub use self::cost::{BIT, Cost, RUN};
pub use self::predictor::Predictor;
