//! Recognises the chunks of a dataset of variable length.
//!
//! HDF5 runs an optional filter on those without showing it the dataset, so parameters that were
//! copied from another dataset may call them numbers. They hold no values, only where those are.

/// The sizes that a file's addresses may have.
const ADDRESS_BYTES: [usize; 4] = [8, 4, 2, 16];

/// The least size of a collection in the global heap, as HDF5's file format fixes it.
const COLLECTION_BYTES: u64 = 4096;

/// True of every such chunk, and of few chunks of numbers, which then only take more room.
pub fn may_be_heap_ids(chunk: &[u8]) -> bool {
    ADDRESS_BYTES.into_iter().any(|address_bytes| {
        collections(chunk, address_bytes).is_some_and(|mut addresses| {
            addresses.sort_unstable();
            addresses.dedup();
            let are_apart = addresses.windows(2).all(|pair| pair[1] - pair[0] >= COLLECTION_BYTES);
            are_apart && !addresses.is_empty()
        })
    })
}

/// An element is a length, the address of a collection, and a 16-bit index in 32 bits; or all zero.
fn collections(chunk: &[u8], address_bytes: usize) -> Option<Vec<u64>> {
    let elements = chunk.chunks_exact(4 + address_bytes + 4);
    if !elements.remainder().is_empty() {
        return None;
    }
    let number = |bytes: &[u8]| bytes.iter().rfold(0, |high, &low| high << 8 | u128::from(low));
    let mut addresses = Vec::new();
    for element in elements.filter(|element| element.iter().any(|&byte| byte != 0)) {
        let (address, index) = element[4..].split_at(address_bytes);
        // HDF5 holds an address in 64 bits, however many the file gives it.
        let address = u64::try_from(number(address)).ok()?;
        if address == 0 || !(1..=0xffff).contains(&number(index)) {
            return None;
        }
        if addresses.last() != Some(&address) {
            addresses.push(address);
        }
    }
    Some(addresses)
}
