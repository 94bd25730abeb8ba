//! Reading past what Tally has no use for, so that the client's next request is found.

use std::io;

use tokio::io::AsyncRead;

use super::request::unsupported;
use crate::daemon::Operation;
use crate::daemon::wire::{MAX_ITEMS, Reader};

enum Argument {
    Number,
    Text,
    Texts,
}

/// Fails for an operation that no Nix with protocol 1.34 sends.
pub(super) async fn skip_arguments(
    operation: Operation,
    reader: &mut Reader<impl AsyncRead + Unpin>,
) -> io::Result<()> {
    use Argument::{Number, Text, Texts};
    use Operation as Op;

    let arguments: &[Argument] = match operation {
        Op::SyncWithGc | Op::FindRoots | Op::QueryAllValidPaths | Op::OptimiseStore => &[],
        Op::QueryReferrers | Op::AddIndirectRoot | Op::RegisterDrvOutput | Op::AddBuildLog => {
            &[Text]
        }
        Op::AddPermRoot => &[Text, Text],
        Op::AddSignatures => &[Text, Texts],
        Op::VerifyStore => &[Number, Number],
        Op::CollectGarbage => &[Number, Texts, Number, Number, Number, Number, Number],
        _ => return Err(unsupported(operation)),
    };
    for argument in arguments {
        match argument {
            Number => _ = reader.number().await?,
            Text => _ = reader.start_of_string(0).await?,
            Texts => skip_list(reader, 1).await?,
        }
    }
    Ok(())
}

/// Skips a map from strings to strings.
pub(super) async fn skip_pairs(reader: &mut Reader<impl AsyncRead + Unpin>) -> io::Result<()> {
    skip_list(reader, 2).await
}

async fn skip_list(
    reader: &mut Reader<impl AsyncRead + Unpin>,
    strings_each: u64,
) -> io::Result<()> {
    for _ in 0..strings_each * reader.length(MAX_ITEMS).await? {
        reader.start_of_string(0).await?;
    }
    Ok(())
}
