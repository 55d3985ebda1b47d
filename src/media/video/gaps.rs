use std::io::{self, Read};

/// Longer than any packet of a transport stream, each of which starts with a byte that is not zero.
const BLOCK: usize = 256;

/// Where each stretch of zeros begins, to within a block.
pub(super) fn gaps_in_transport_stream(mut file: impl Read) -> io::Result<Vec<i64>> {
    let (mut gaps, mut at, mut was_blank, mut bytes) = (Vec::new(), 0, false, Vec::new());
    while file.by_ref().take(1024 * BLOCK as u64).read_to_end(&mut bytes)? > 0 {
        for block in bytes.as_chunks::<BLOCK>().0 {
            let is_blank = block.iter().all(|&byte| byte == 0);
            gaps.extend((is_blank && !was_blank).then_some(at));
            (at, was_blank) = (at + BLOCK as i64, is_blank);
        }
        bytes.clear();
    }
    Ok(gaps)
}
