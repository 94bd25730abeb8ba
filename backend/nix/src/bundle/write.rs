//! Writing a bundle.

use std::io;

use tally_model::nix::PathInfo;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufWriter, DuplexStream};
use zstd::stream::raw::{Encoder, InBuffer, Operation, OutBuffer};

use super::{Error, MAGIC, MAX_INFO_BYTES, STEP_BYTES, YieldBudget};

/// Fast enough to keep up with a local network, and with a window of half a megabyte.
const LEVEL: i32 = 1;

/// Writes store paths to a sink. Without [`Writer::finish`] the bundle counts as truncated.
pub struct Writer<W> {
    sink: BufWriter<W>,
    started: bool,
    encoder: Option<Encoder<'static>>,
    input: Vec<u8>,
    output: Vec<u8>,
    budget: YieldBudget,
}

impl<W: AsyncWrite + Unpin> Writer<W> {
    pub fn new(sink: W) -> Self {
        Self {
            sink: BufWriter::with_capacity(STEP_BYTES / 2, sink),
            started: false,
            encoder: None,
            input: Vec::with_capacity(STEP_BYTES),
            output: Vec::with_capacity(STEP_BYTES),
            budget: YieldBudget::default(),
        }
    }

    /// Adds a path from its plain NAR. It reads `info.nar_bytes` and not a byte more, so the source
    /// may be a connection that goes on. Checking the hash is left to the reader.
    pub async fn add_nar(
        &mut self,
        info: &PathInfo,
        nar: impl AsyncRead + Unpin,
    ) -> Result<(), Error> {
        let writing = Error::writing(Some(&info.path));
        self.begin(info).await?;
        let mut encoder =
            self.encoder.take().map_or_else(|| Encoder::new(LEVEL), Ok).map_err(&writing)?;
        // Knowing the size, zstd prepares no more tables than a small NAR needs.
        encoder.set_pledged_src_size(Some(info.nar_bytes)).map_err(&writing)?;
        let mut nar = nar.take(info.nar_bytes);
        while nar.limit() > 0 {
            if !self.fill(info, &mut nar).await? {
                return Err(Error::refused(&info.path, "its NAR is truncated"));
            }
            self.compress(&mut encoder).await.map_err(&writing)?;
        }
        self.end_frame(&mut encoder).await.map_err(&writing)?;
        self.encoder = Some(encoder);
        Ok(())
    }

    /// Adds a path from the zstd frame of its NAR, as [`super::Record::verify`] handed it on.
    pub async fn add_frame(
        &mut self,
        info: &PathInfo,
        mut frame: impl AsyncRead + Unpin,
    ) -> Result<(), Error> {
        let writing = Error::writing(Some(&info.path));
        self.begin(info).await?;
        while self.fill(info, &mut frame).await? {
            write_piece(&mut self.sink, &self.input).await.map_err(&writing)?;
        }
        write_piece(&mut self.sink, &[]).await.map_err(writing)
    }

    /// Writes the end mark, flushes, and gives the sink back without shutting it down.
    pub async fn finish(mut self) -> Result<W, Error> {
        self.write_between_records(&[]).await.map_err(Error::writing(None))?;
        self.sink.flush().await.map_err(Error::writing(None))?;
        Ok(self.sink.into_inner())
    }

    async fn begin(&mut self, info: &PathInfo) -> Result<(), Error> {
        let json = serde_json::to_vec(info).expect("path infos have only strings as keys");
        if json.len() > MAX_INFO_BYTES {
            return Err(Error::refused(&info.path, "it has too many references"));
        }
        self.write_between_records(&json).await.map_err(Error::writing(Some(&info.path)))
    }

    async fn write_between_records(&mut self, piece: &[u8]) -> io::Result<()> {
        if !std::mem::replace(&mut self.started, true) {
            self.sink.write_all(MAGIC).await?;
        }
        write_piece(&mut self.sink, piece).await
    }

    /// Replaces the input with the source's next bytes, and says whether there were any.
    async fn fill(
        &mut self,
        info: &PathInfo,
        source: &mut (impl AsyncRead + Unpin),
    ) -> Result<bool, Error> {
        self.input.clear();
        source.read_buf(&mut self.input).await.map_err(Error::reading(Some(&info.path)))?;
        self.budget.spend(self.input.len()).await;
        Ok(!self.input.is_empty())
    }

    async fn compress(&mut self, encoder: &mut Encoder<'static>) -> io::Result<()> {
        let mut taken = 0;
        while taken < self.input.len() {
            let mut input = InBuffer::around(&self.input[taken..]);
            encoder.run(&mut input, &mut OutBuffer::around(&mut self.output))?;
            taken += input.pos();
            self.write_output().await?;
        }
        Ok(())
    }

    async fn end_frame(&mut self, encoder: &mut Encoder<'static>) -> io::Result<()> {
        loop {
            let left_bytes = encoder.finish(&mut OutBuffer::around(&mut self.output), true)?;
            self.write_output().await?;
            if left_bytes == 0 {
                return write_piece(&mut self.sink, &[]).await;
            }
        }
    }

    async fn write_output(&mut self) -> io::Result<()> {
        if !self.output.is_empty() {
            write_piece(&mut self.sink, &self.output).await?;
            self.output.clear();
        }
        Ok(())
    }
}

/// The bundle of one path, from its plain NAR. It can be read while the future runs.
pub fn of_nar(
    info: &PathInfo,
    nar: impl AsyncRead + Unpin,
) -> (impl Future<Output = Result<(), Error>>, DuplexStream) {
    let (sink, bundle) = tokio::io::duplex(2 * STEP_BYTES);
    let writing = async move {
        let mut writer = Writer::new(sink);
        writer.add_nar(info, nar).await?;
        writer.finish().await.map(drop)
    };
    (writing, bundle)
}

async fn write_piece(sink: &mut (impl AsyncWrite + Unpin), piece: &[u8]) -> io::Result<()> {
    sink.write_u32_le(piece.len() as u32).await?;
    sink.write_all(piece).await
}
