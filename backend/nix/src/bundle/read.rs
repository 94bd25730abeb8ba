//! Reading a bundle.

use std::io;
use std::mem::take;

use tally_model::nix::{PathInfo, StorePath};
use tally_model::text::check_name;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use zstd::stream::raw::{DParameter, Decoder, InBuffer, Operation, OutBuffer};

use super::{Error, MAGIC, MAX_INFO_BYTES, STEP_BYTES, YieldBudget, check_hash};
use crate::derivation::MAX_DERIVATION_BYTES;
use crate::hash::Sha256;
use crate::nar;
use crate::narinfo::MAX_SIGNATURES;

/// 8 MiB, which zstd's levels up to 19 keep to.
const MAX_WINDOW_LOG: u32 = 23;

/// Reads store paths from a source.
pub struct Reader<R> {
    source: BufReader<R>,
    position: Position,
    /// What is left of the current piece of a frame.
    piece_bytes: usize,
    decoder: Decoder<'static>,
    /// The compressed bytes that the latest step read.
    pub(super) frame: Vec<u8>,
    pub(super) nar: Vec<u8>,
    budget: YieldBudget,
}

enum Position {
    Start,
    Within(StorePath),
    Between,
    End,
    /// An error has occurred, which must not be mistaken for the end.
    Lost,
}

/// One path of a bundle. If it is dropped, what is left of its NAR is skipped unchecked.
pub struct Record<'a, R> {
    pub(super) reader: &'a mut Reader<R>,
    pub(super) info: PathInfo,
    hasher: Sha256,
    pub(super) frame_bytes: u64,
    nar_bytes: u64,
    frame_ended: bool,
}

impl<R: AsyncRead + Unpin> Reader<R> {
    pub fn new(source: R) -> Self {
        let mut decoder = Decoder::new().expect("there is memory for a decoder");
        decoder.set_parameter(DParameter::WindowLogMax(MAX_WINDOW_LOG)).expect("it is in range");
        Self {
            source: BufReader::with_capacity(STEP_BYTES / 2, source),
            position: Position::Start,
            piece_bytes: 0,
            decoder,
            frame: Vec::new(),
            nar: Vec::with_capacity(STEP_BYTES),
            budget: YieldBudget::default(),
        }
    }

    /// The next path, or none at the end mark.
    pub async fn next(&mut self) -> Result<Option<Record<'_, R>>, Error> {
        let reading = Error::reading(None);
        match std::mem::replace(&mut self.position, Position::Lost) {
            Position::Start => {
                let mut magic = [0; MAGIC.len()];
                self.source.read_exact(&mut magic).await.map_err(&reading)?;
                if magic != *MAGIC {
                    return Err(Error::Malformed("it does not start like one of Tally's".into()));
                }
            }
            Position::Within(path) => self.skip().await.map_err(Error::reading(Some(&path)))?,
            Position::Between => {}
            Position::End => return Ok(self.end()),
            Position::Lost => return Err(Error::Malformed("it was read past an error".into())),
        }
        let mut json = match self.source.read_u32_le().await.map_err(&reading)? as usize {
            0 => return Ok(self.end()),
            bytes @ ..=MAX_INFO_BYTES => vec![0; bytes],
            bytes => return Err(Error::Malformed(format!("a path's info has {bytes} bytes"))),
        };
        self.source.read_exact(&mut json).await.map_err(&reading)?;
        let info = parse_info(&json)?;
        self.decoder.reinit().map_err(reading)?;
        self.position = Position::Within(info.path.clone());
        Ok(Some(Record {
            reader: self,
            info,
            hasher: Sha256::default(),
            frame_bytes: 0,
            nar_bytes: 0,
            frame_ended: false,
        }))
    }

    fn end<T>(&mut self) -> Option<T> {
        self.position = Position::End;
        None
    }

    /// Buffers more of the frame and says how much there is, which is nothing only at its end.
    async fn fill(&mut self) -> io::Result<usize> {
        if self.piece_bytes == 0 {
            self.piece_bytes = self.source.read_u32_le().await? as usize;
            if self.piece_bytes == 0 {
                return Ok(0);
            }
        }
        match self.source.fill_buf().await?.len() {
            0 => Err(io::ErrorKind::UnexpectedEof.into()),
            buffered => Ok(buffered.min(self.piece_bytes)),
        }
    }

    fn consume(&mut self, bytes: usize) {
        self.source.consume(bytes);
        self.piece_bytes -= bytes;
    }

    async fn skip(&mut self) -> io::Result<()> {
        while let bytes @ 1.. = self.fill().await? {
            self.consume(bytes);
            self.budget.spend(bytes).await;
        }
        Ok(())
    }

    /// Decompresses from so many buffered bytes, and says whether that ended the frame.
    fn decompress(&mut self, bytes: usize) -> io::Result<bool> {
        let mut input = InBuffer::around(&self.source.buffer()[..bytes]);
        let wanted_bytes = self.decoder.run(&mut input, &mut OutBuffer::around(&mut self.nar))?;
        self.frame.extend_from_slice(&input.src[..input.pos()]);
        self.consume(self.frame.len());
        Ok(wanted_bytes == 0)
    }
}

/// Checks the fields too, since they end up in narinfos, where a line break would add others.
fn parse_info(json: &[u8]) -> Result<PathInfo, Error> {
    let mut info: PathInfo = serde_json::from_slice(json)
        .map_err(|error| Error::Malformed(format!("a path's info is not valid: {error:.400}")))?;
    info.references.sort_unstable();
    info.references.dedup();
    let why = if info.signatures.len() > MAX_SIGNATURES {
        format!("it has more than {MAX_SIGNATURES} signatures")
    } else if let Err(why) = info.signatures.iter().try_for_each(|text| check_name(text)) {
        format!("a signature {why}")
    } else if let Some(Err(why)) = info.ca.as_deref().map(check_name) {
        format!("its content address {why}")
    } else if info.nar_bytes == 0 {
        "its NAR is said to be empty".into()
    } else {
        return Ok(info);
    };
    Err(Error::refused(&info.path, why))
}

impl<R: AsyncRead + Unpin> Record<'_, R> {
    /// What the sender says of the path, with its references sorted.
    pub fn info(&self) -> &PathInfo {
        &self.info
    }

    /// Adds signatures that are known from elsewhere, ahead of the sender's.
    pub fn add_signatures(&mut self, mut known: Vec<String>) {
        self.info.signatures.retain(|signature| !known.contains(signature));
        known.append(&mut self.info.signatures);
        known.truncate(MAX_SIGNATURES);
        self.info.signatures = known;
    }

    /// The next bytes of the plain NAR, or none at its end. The last ones come only if size and
    /// hash are right, so that nobody is handed the whole of a corrupt NAR.
    pub async fn chunk(&mut self) -> Result<Option<&[u8]>, Error> {
        while self.step().await? {
            if !self.reader.nar.is_empty() {
                return Ok(Some(&self.reader.nar));
            }
        }
        Ok(None)
    }

    /// Writes the plain NAR to a sink, which it does not flush.
    pub async fn copy_nar(mut self, sink: &mut (impl AsyncWrite + Unpin)) -> Result<(), Error> {
        while let Some(chunk) = self.chunk().await? {
            sink.write_all(chunk).await.map_err(Error::writing(Some(&self.info.path)))?;
        }
        Ok(())
    }

    /// The content of a plain file that is no longer than a `.drv` file may be.
    pub async fn into_text(self) -> Result<Vec<u8>, Error> {
        let path = self.info.path.clone();
        if self.info.nar_bytes > MAX_DERIVATION_BYTES {
            return Err(Error::refused(&path, "it is too long for a .drv file"));
        }
        let mut archive = Vec::new();
        self.copy_nar(&mut archive).await?;
        nar::to_file(&archive).map(Vec::from).map_err(|why| Error::refused(&path, why))
    }

    /// Puts the next bytes of frame and NAR in the reader, unless the record has ended.
    pub(super) async fn step(&mut self) -> Result<bool, Error> {
        let Self { reader, info, .. } = self;
        if !matches!(reader.position, Position::Within(_)) {
            return Ok(false);
        }
        let refuse = |why: &str| Error::refused(&info.path, why);
        reader.frame.clear();
        reader.nar.clear();
        match (reader.fill().await.map_err(Error::reading(Some(&info.path)))?, self.frame_ended) {
            (0, true) => {
                reader.position = Position::Between;
                return Ok(false);
            }
            (0, false) => return Err(refuse("its NAR is truncated")),
            (_, true) => return Err(refuse("there is more after its zstd frame")),
            (bytes, false) => {
                self.frame_ended = reader
                    .decompress(bytes)
                    .map_err(|error| refuse(&format!("its NAR cannot be decompressed: {error}")))?;
            }
        }
        self.frame_bytes += reader.frame.len() as u64;
        self.nar_bytes += reader.nar.len() as u64;
        let declared = info.nar_bytes;
        if self.nar_bytes > declared || (self.frame_ended && self.nar_bytes < declared) {
            return Err(refuse(&format!("its NAR does not have the {declared} bytes declared")));
        }
        // Empty blocks could otherwise fill the cache behind a tiny NAR.
        if self.frame_bytes > declared.saturating_add(declared / 64 + 1024) {
            return Err(refuse("its zstd frame is much longer than its NAR"));
        }
        self.hasher.update(&reader.nar);
        if self.nar_bytes == declared && !reader.nar.is_empty() {
            check_hash(info, take(&mut self.hasher).finish())?;
        }
        reader.budget.spend(reader.frame.len().max(reader.nar.len())).await;
        Ok(true)
    }
}
