//! The sandbox, as a Python class.

use std::fs::File;
use std::io::Cursor;
use std::path::PathBuf;

use linquant::compare::{self, Operand};
use linquant::{ArrayType, Config, Decoder, Dtype, Hints, Source, ViewMut, internals, tune};
use pyo3::buffer::PyUntypedBuffer;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString, PyTuple};
use serde_json::json;

use crate::chunk;
use crate::elements::{ARRAYS, Elements, contiguous_bytes, new_array, new_array_bytes};
use crate::stream::{Stream, copied};

pyo3::import_exception!(linquant._error, Error);

/// The stream of an array up to this size costs less to copy than to make room for.
pub const COPIED_BYTES: u64 = 256 << 10;
/// An array up to this size is decoded sooner than the GIL could be won back.
const BRIEF_BYTES: u64 = 32 << 10;

/// The span of each axis, and the elements to fill: see `linquant._array.decoding.Plan`.
type Plan<'py> = (Option<Vec<(u64, u64)>>, Option<Bound<'py, PyAny>>);

/// See `linquant._settings.resolving.Resolved`.
type Resolved = (String, Vec<Vec<u8>>, bool, Vec<String>);

/// Turns the library's error into `linquant.Error`.
pub fn raise(error: linquant::Error) -> PyErr {
    Error::new_err((error.to_string(), error.kind().name()))
}

/// The built-in component. Configs are JSON, and 0 threads means one for each core, up to 16.
#[pyclass(frozen, module = "linquant._core")]
pub struct Sandbox(linquant::Sandbox);

#[pymethods]
impl Sandbox {
    /// Benchmarks name a `component` to try a new build of it without rebuilding this module.
    #[new]
    #[pyo3(signature = (component = None))]
    fn new(py: Python<'_>, component: Option<PathBuf>) -> PyResult<Self> {
        let load = || match component {
            Some(path) => linquant::Sandbox::loader().load_file(path),
            None => linquant::Sandbox::new(),
        };
        py.detach(load).map(Self).map_err(raise)
    }

    /// Returns the config's canonical form.
    fn check_config(&self, config: String) -> PyResult<String> {
        let canonical = self.0.check_config(&Config::from_json(config)).map_err(raise)?;
        Ok(canonical.as_json().to_owned())
    }

    /// Returns the canonical config, the fills, whether it is lossless, and any warnings.
    fn resolve(&self, config: String, dtype: &str, own_fill: Option<&[u8]>) -> PyResult<Resolved> {
        let (config, dtype) = (Config::from_json(config), dtype.parse().map_err(raise)?);
        let resolved = self.0.resolve(&config, dtype, own_fill).map_err(raise)?;
        let (fills, warnings) = (resolved.fills().to_vec(), resolved.warnings().to_vec());
        Ok((resolved.config().as_json().into(), fills, resolved.is_lossless(), warnings))
    }

    /// Returns a dtype's customary sentinels, as little-endian numbers in rising order.
    fn sentinels(&self, dtype: &str) -> PyResult<Vec<Vec<u8>>> {
        self.0.sentinels(dtype.parse().map_err(raise)?).map_err(raise)
    }

    /// Returns those that would be kept if these little-endian numbers were one tile.
    fn kept_sentinels(&self, dtype: &str, numbers: &[u8]) -> PyResult<Vec<Vec<u8>>> {
        self.0.kept_sentinels(dtype.parse().map_err(raise)?, numbers).map_err(raise)
    }

    /// Returns the most fills that a config may have.
    fn max_fills(&self) -> PyResult<usize> {
        internals::max_fills(&self.0).map_err(raise)
    }

    /// Returns netCDF's default fill, little-endian, if the dtype has one.
    fn netcdf_fill(&self, dtype: &str) -> PyResult<Option<Vec<u8>>> {
        internals::netcdf_fill(&self.0, dtype.parse().map_err(raise)?).map_err(raise)
    }

    /// Returns the absolute bounds to try on values of this range, the coarsest first.
    fn trial_bounds(&self, span: f64) -> PyResult<Vec<f64>> {
        internals::trial_bounds(&self.0, span).map_err(raise)
    }

    /// Returns the words that ask the HDF5 filter for this config.
    fn hdf5_parameters(&self, config: String) -> PyResult<Vec<u32>> {
        linquant::hdf5::parameters(&self.0, &Config::from_json(config)).map_err(raise)
    }

    fn encode<'py>(
        &self,
        config: String,
        array: &Bound<'py, PyAny>,
        threads: usize,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let (py, elements) = (array.py(), Elements::borrow(array)?);
        let (view, config) = (elements.view()?, Config::from_json(config));
        let sandbox = self.0.clone().with_threads(threads);
        if view.array_type().byte_len() > COPIED_BYTES {
            let most = sandbox.max_encoded_size(&config, view.array_type()).map_err(raise)?;
            if let Some(mut stream) = Stream::with_capacity(py, most) {
                let writer = stream.writer();
                let len = py.detach(|| sandbox.encode_to(&config, view, writer)).map_err(raise)?;
                return stream.finish(len);
            }
        }
        copied(py, &py.detach(|| sandbox.encode(&config, view)).map_err(raise)?)
    }

    /// Encodes an array of this dtype in native byte order, if it is small and in C order.
    fn encode_chunk<'py>(
        &self,
        config: String,
        dtype: &str,
        array: &Bound<'py, PyAny>,
    ) -> PyResult<Option<Bound<'py, PyBytes>>> {
        chunk::encode(&self.0, &Config::from_json(config), dtype.parse().map_err(raise)?, array)
    }

    /// Decodes to a new array. `plan(dtype, shape)` may instead choose a region, and elements to
    /// fill, in which case there is no result. `stream` is a buffer, or the name of a file.
    #[pyo3(signature = (config, stream, threads, plan = None))]
    fn decode<'py>(
        &self,
        config: Option<String>,
        stream: &Bound<'py, PyAny>,
        threads: usize,
        plan: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let py = stream.py();
        if let (None, None, Ok(bytes)) = (&config, plan, stream.cast::<PyBytes>())
            && let Some(array) = chunk::decode(&self.0, bytes)?
        {
            return Ok(Some(array));
        }
        let buffer;
        let source: Source<'_> = if let Ok(bytes) = stream.cast::<PyBytes>() {
            bytes.as_bytes().into()
        } else if stream.is_instance_of::<PyString>() {
            Source::seekable(File::open(stream.extract::<PathBuf>()?)?)
        } else {
            buffer = PyUntypedBuffer::get(stream)?;
            contiguous_bytes(&buffer)?.into()
        };
        let hints =
            config.map(Config::from_json).into_iter().fold(Hints::new(), Hints::with_config);
        let sandbox = self.0.clone().with_threads(threads);
        // The header takes microseconds, and winning the GIL back can take milliseconds.
        let mut decoder = sandbox.decoder(source, &hints).map_err(raise)?;

        if let Some(plan) = plan {
            let (spans, out): Plan<'py> = plan.call1(describe(decoder.output_type()))?.extract()?;
            if let Some(spans) = spans {
                let region: Vec<_> = spans.into_iter().map(|(start, end)| start..end).collect();
                decoder = decoder.select(&region).map_err(raise)?;
            }
            if let Some(out) = out {
                return fill(py, decoder, Elements::borrow(&out)?.view_mut()?).map(|()| None);
            }
        }
        decoder.output_len().map_err(raise)?;
        if decoder.output_type().element().dtype() == Some(Dtype::Bitmask) {
            let bits = py.detach(|| decoder.read_array()).map_err(raise)?;
            let arguments = (PyBytes::new(py, bits.as_bytes()), bits.array_type().shape());
            return py.import(ARRAYS)?.call_method1("unpacked", arguments).map(Some);
        }
        let array = new_array(py, decoder.output_type())?;
        // SAFETY: the array is new, and nothing else refers to it until it has been filled.
        let memory = unsafe { new_array_bytes(&array) }?;
        let output = ViewMut::new(memory, decoder.output_type().clone()).map_err(raise)?;
        fill(py, decoder, output)?;
        Ok(Some(array))
    }

    /// Returns a stream's dtype, shape and details, and checks only its header.
    fn header(&self, stream: &Bound<'_, PyAny>) -> PyResult<(String, Vec<u64>, String)> {
        let buffer = PyUntypedBuffer::get(stream)?;
        let decoder = self.0.decoder(contiguous_bytes(&buffer)?, &Hints::new()).map_err(raise)?;
        let (dtype, shape) = describe(decoder.info().array_type());
        Ok((dtype, shape.to_vec(), decoder.info().details().into()))
    }

    /// Fails if a part of the stream's array with this shape is more than may be held in memory.
    fn check_room(&self, stream: &Bound<'_, PyAny>, shape: Vec<u64>) -> PyResult<()> {
        let buffer = PyUntypedBuffer::get(stream)?;
        let decoder = self.0.decoder(contiguous_bytes(&buffer)?, &Hints::new()).map_err(raise)?;
        let corner: Vec<_> = shape.into_iter().map(|length| 0..length).collect();
        decoder.select(&corner).and_then(|part| part.output_len()).map(drop).map_err(raise)
    }

    /// Checks a whole stream, and returns its dtype, shape, config and details.
    fn inspect(&self, stream: &Bound<'_, PyAny>) -> PyResult<(String, Vec<u64>, String, String)> {
        let buffer = PyUntypedBuffer::get(stream)?;
        let bytes = contiguous_bytes(&buffer)?;
        let check = || self.0.decoder(bytes, &Hints::new())?.check();
        let info = stream.py().detach(check).map_err(raise)?;
        let (dtype, shape) = describe(info.array_type());
        Ok((dtype, shape.to_vec(), info.config().as_json().into(), info.details().into()))
    }

    /// Returns the report as JSON, and any warnings. Each operand is elements or a stream.
    fn compare(
        &self,
        config: String,
        a: &Bound<'_, PyAny>,
        b: &Bound<'_, PyAny>,
        threads: usize,
    ) -> PyResult<(String, Vec<String>)> {
        let (py, a, b) = (a.py(), Measured::borrow(a)?, Measured::borrow(b)?);
        let (a, b) = (a.operand()?, b.operand()?);
        let sandbox = self.0.clone().with_threads(threads);
        let options = || compare::Options::new().with_config(Config::from_json(config));
        let comparison = py.detach(|| sandbox.compare(a, b, options())).map_err(raise)?;
        Ok((json!(comparison).to_string(), comparison.warnings))
    }

    /// Returns the report as JSON, and any warnings.
    fn tune(
        &self,
        config: String,
        array: &Bound<'_, PyAny>,
        pointwise: bool,
        threads: usize,
    ) -> PyResult<(String, Vec<String>)> {
        let (py, elements) = (array.py(), Elements::borrow(array)?);
        let array = Operand::view(elements.view()?);
        let sandbox = self.0.clone().with_threads(threads);
        let options =
            tune::Options::new().with_config(Config::from_json(config)).with_pointwise(pointwise);
        let tuning = py.detach(|| sandbox.tune(array, options)).map_err(raise)?;
        Ok((json!(tuning).to_string(), tuning.warnings))
    }
}

/// The memory of one side of a comparison.
enum Measured {
    Array(Elements),
    Stream(PyUntypedBuffer),
}

impl Measured {
    fn borrow(given: &Bound<'_, PyAny>) -> PyResult<Self> {
        if given.is_instance_of::<PyTuple>() {
            Elements::borrow(given).map(Self::Array)
        } else {
            PyUntypedBuffer::get(given).map(Self::Stream)
        }
    }

    fn operand(&self) -> PyResult<Operand<'_>> {
        match self {
            Self::Array(elements) => elements.view().map(Operand::view),
            Self::Stream(buffer) => {
                let reader = Cursor::new(contiguous_bytes(buffer)?);
                Operand::encoded(reader, Hints::new()).map_err(raise)
            }
        }
    }
}

fn describe(array_type: &ArrayType) -> (String, &[u64]) {
    (array_type.element().to_string(), array_type.shape())
}

fn fill(py: Python<'_>, decoder: Decoder<'_>, output: ViewMut<'_>) -> PyResult<()> {
    match decoder.info().array_type().byte_len() <= BRIEF_BYTES {
        true => decoder.read_into(output),
        false => py.detach(|| decoder.read_into(output)),
    }
    .map_err(raise)
}
