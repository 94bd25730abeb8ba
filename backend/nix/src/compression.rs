//! The ways in which binary caches compress, by the names that narinfos and HTTP give them.

use std::pin::Pin;

use async_compression::tokio::bufread::{
    BrotliDecoder, BzDecoder, GzipDecoder, Lz4Decoder, XzDecoder, ZstdDecoder,
};
use tokio::io::{AsyncBufRead, AsyncRead};

use crate::message::quoted;

/// The most memory that an xz stream may ask for. `xz -9` asks for 65 MiB.
const MAX_XZ_BYTES: u64 = 256 << 20;

/// Reads what a source holds in the compression of this name. It may expand without bound, so
/// take only as much as is expected.
pub fn decoder(
    name: &str,
    source: impl AsyncBufRead + Send + 'static,
) -> Result<Pin<Box<dyn AsyncRead + Send>>, String> {
    // Parallel compressors write several streams, one after the other.
    macro_rules! all_streams {
        ($decoder:expr) => {{
            let mut decoder = $decoder;
            decoder.multiple_members(true);
            Box::pin(decoder)
        }};
    }
    Ok(match name {
        "none" | "identity" => Box::pin(source),
        "br" => Box::pin(BrotliDecoder::new(source)),
        "bzip2" => all_streams!(BzDecoder::new(source)),
        "gzip" | "x-gzip" => all_streams!(GzipDecoder::new(source)),
        "lz4" => all_streams!(Lz4Decoder::new(source)),
        "xz" => all_streams!(XzDecoder::with_mem_limit(source, MAX_XZ_BYTES)),
        "zstd" => all_streams!(ZstdDecoder::new(source)),
        _ => {
            let known = "none, br, bzip2, gzip, lz4, xz or zstd";
            return Err(format!("the compression {} is not one of {known}", quoted(name)));
        }
    })
}
