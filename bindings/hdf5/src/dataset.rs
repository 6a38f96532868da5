//! Checks a new dataset, and records what its chunks are.

use linquant::hdf5::FILTER_ID;
use linquant::internals::{Chunk, Content, Parameters};
use linquant::{Endian, Sandbox};

use super::library::{Hdf5, Id, Stage};
use super::settings::Settings;
use super::{Result, chunk};

/// Filters that keep any bytes: deflate, shuffle, Fletcher-32, bzip2, LZF, LZ4 and Zstandard.
const MAY_FOLLOW: [u32; 7] = [1, 2, 3, 307, 32000, 32004, 32015];

/// All that can fail is tried here: if an optional filter fails later, HDF5 just stores the chunk raw.
pub fn prepare(hdf5: &Hdf5, properties: Id, datatype: Id) -> Result<()> {
    let pipeline = hdf5.pipeline(properties)?;
    let ours = check_pipeline(&pipeline)?;
    let mut parameters = Parameters::requested(&ours.words)?;
    let content = match hdf5.dtype(datatype)? {
        None => Content::Bytes { width: hdf5.width(datatype)?.try_into()? },
        Some((dtype, endian)) => {
            let bits = |mut bytes: Vec<u8>| {
                if endian == Endian::Little {
                    bytes.reverse();
                }
                bytes.into_iter().fold(0, |bits, byte| bits << 8 | u64::from(byte))
            };
            // A copy by `nccopy` has the source's missing cells, but HDF5 is not told their value.
            let inherited = match parameters.chunk.as_ref().map(|chunk| chunk.content) {
                Some(Content::Numbers { dtype: earlier, fill, .. }) if earlier == dtype => fill,
                _ => None,
            };
            let fill = hdf5.fill(properties, datatype)?.map(bits).or(inherited);
            Content::Numbers { dtype, endian, fill }
        }
    };
    parameters.chunk = Some(Chunk { shape: hdf5.chunk_shape(properties)?, content });
    let sandbox = Sandbox::new()?;
    let settings = Settings::new(&sandbox, &parameters)?;
    sandbox.max_encoded_size(&settings.usual, &chunk::layout(&parameters)?.0)?;
    hdf5.modify(properties, ours, &parameters.to_words())
}

fn check_pipeline(pipeline: &[Stage]) -> Result<&Stage> {
    let (first, rest) = pipeline.split_first().ok_or("the dataset has no filters")?;
    if first.id != FILTER_ID {
        return Err(format!(
            "filter {} comes first, and would hand over bytes that are not the values; turn it \
             off (a shuffle is filter 2), or put it after linquant",
            first.id
        )
        .into());
    }
    match rest.iter().find(|stage| !MAY_FOLLOW.contains(&stage.id)) {
        Some(Stage { id, .. }) => {
            Err(format!("filter {id} follows, and is not known to keep every byte; turn it off")
                .into())
        }
        None => Ok(first),
    }
}
