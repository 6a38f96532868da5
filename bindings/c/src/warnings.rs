//! Prints what encoding logs, as the HDF5 filter prints its own warnings.

pub(crate) use linquant_hdf5::warnings::note_told;
use linquant_hdf5::warnings::print;
use log::{Level, LevelFilter, Log, Metadata, Record};

/// Has what encoding logs printed. Calling it again does nothing.
pub(crate) fn listen() {
    if log::max_level() == LevelFilter::Off && log::set_logger(&Printer).is_ok() {
        log::set_max_level(LevelFilter::Warn);
    }
}

struct Printer;

impl Log for Printer {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.level() <= Level::Warn && metadata.target() == "linquant"
    }

    fn log(&self, record: &Record<'_>) {
        if self.enabled(record.metadata()) {
            print(&record.args().to_string());
        }
    }

    fn flush(&self) {}
}
