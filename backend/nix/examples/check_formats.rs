//! Reads every `.drv`, `.narinfo` and nix-eval-jobs `.jsonl` file below a directory, and says what
//! Tally makes of each. A `.zst` file holds narinfos between blank lines.
//!
//! `cargo run -p tally-nix --example check_formats -- DIRECTORY [PUBLIC-KEY]...`

use std::collections::{BTreeMap, HashMap};
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use tally_model::nix::StorePath;
use tally_nix::derivation::{Derivation, Summary, Unsupported};
use tally_nix::narinfo::NarInfo;
use tally_nix::signing::{PublicKey, is_signed};
use tally_nix::{eval_jobs, hash};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

#[derive(Default)]
struct Survey {
    keys: Vec<PublicKey>,
    counts: BTreeMap<&'static str, usize>,
    /// Those named like store paths, whose outputs can be checked once their inputs have been.
    derivations: Vec<(StorePath, Derivation)>,
    failed: bool,
}

fn main() -> Outcome<ExitCode> {
    let mut arguments = env::args().skip(1);
    let directory = arguments.next().ok_or("usage: check_formats DIRECTORY [PUBLIC-KEY]...")?;
    let keys = arguments.map(|key| key.parse()).collect::<Result<_, _>>()?;
    let mut survey = Survey { keys, ..Survey::default() };
    let mut pending = vec![PathBuf::from(directory)];
    while let Some(directory) = pending.pop() {
        for entry in fs::read_dir(directory)? {
            let entry = entry?;
            if entry.file_type()?.is_dir() {
                pending.push(entry.path());
            } else if let Err(error) = survey.file(&entry.path()) {
                survey.fail(format!("{}: {error}", entry.path().display()));
            }
        }
    }
    survey.check_outputs();
    survey.counts.iter().for_each(|(what, count)| println!("{count:>7} {what}"));
    Ok(if survey.failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

impl Survey {
    fn count(&mut self, what: &'static str) {
        *self.counts.entry(what).or_default() += 1;
    }

    fn fail(&mut self, message: String) {
        eprintln!("{message}");
        self.count("errors");
        self.failed = true;
    }

    fn file(&mut self, file: &Path) -> Outcome {
        match file.extension().and_then(|extension| extension.to_str()) {
            Some("drv") => self.derivation(file)?,
            Some("narinfo") => self.narinfo(&fs::read_to_string(file)?)?,
            Some("zst") => {
                let text = String::from_utf8(zstd::decode_all(fs::File::open(file)?)?)?;
                text.trim().split("\n\n").try_for_each(|narinfo| self.narinfo(narinfo))?;
            }
            Some("jsonl") => {
                for line in fs::read_to_string(file)?.lines() {
                    if let Some(target) = eval_jobs::parse_line(line)? {
                        println!("{}", serde_json::to_string(&target)?);
                        self.count("targets");
                    }
                }
            }
            _ => self.count("other files"),
        }
        Ok(())
    }

    fn derivation(&mut self, file: &Path) -> Outcome {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let real = StorePath::from_base_name(&name);
        let made_up =
            |_| StorePath::from_base_name(&format!("{}-{name}", hash::to_base32(&[0; 20])));
        let path = real.clone().or_else(made_up)?;
        let derivation = Derivation::parse(&path, &fs::read(file)?)?;
        self.count("derivations parsed");
        if let Some(feature) = derivation.unsupported_feature() {
            println!("{}", Unsupported { feature, derivation: path });
            self.count("derivations refused for a feature");
        } else if real.is_ok() {
            self.derivations.push((path, derivation));
        }
        Ok(())
    }

    fn check_outputs(&mut self) {
        let mut summaries = HashMap::new();
        loop {
            let is_ready = |(_, derivation): &mut (_, Derivation)| {
                derivation.inputs.keys().all(|input| summaries.contains_key(input))
            };
            let ready: Vec<_> = self.derivations.extract_if(.., is_ready).collect();
            if ready.is_empty() {
                return;
            }
            for (path, derivation) in ready {
                match Summary::new(&path, &derivation, |input| summaries.get(input)) {
                    Ok(summary) => {
                        summaries.insert(path, summary);
                        self.count("derivations with path and outputs recomputed");
                    }
                    Err(error) => self.fail(error.to_string()),
                }
            }
        }
    }

    fn narinfo(&mut self, text: &str) -> Outcome {
        let narinfo = NarInfo::parse(text.as_bytes())?;
        self.count("narinfos parsed");
        if narinfo.to_string().trim() == text.trim() {
            self.count("narinfos written back unchanged");
        }
        if is_signed(&narinfo.info, &self.keys) {
            self.count("narinfos signed by a given key");
        }
        Ok(())
    }
}
