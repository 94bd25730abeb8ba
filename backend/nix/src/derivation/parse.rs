//! Reading the ATerm syntax of `.drv` files.
//!
//! `nix-derivation` reads it too, but accepts repeated keys, which must be refused here. It would
//! also bring second types for store paths and hashes, and BLAKE3, MD5 and SHA-1 with them.
//! `nix-compat` is under the GPL.

use std::collections::BTreeSet;

use tally_model::nix::StorePath;

use super::{Derivation, Output};
use crate::message::quoted;

const MAX_DYNAMIC_DEPTH: usize = 64;

pub(super) fn parse(text: &[u8]) -> Result<Derivation, String> {
    let mut parser = Parser { rest: text };
    let derivation = parser
        .derivation()
        .map_err(|why| format!("{why} at byte {}", text.len() - parser.rest.len()))?;
    // Versions of Nix differ on which of two equal keys counts, so they might build something else
    // than what was checked here.
    if !derivation.dynamic && derivation.to_text() != text {
        return Err("it has repeated or unsorted entries, or escapes that Nix never writes".into());
    }
    Ok(derivation)
}

struct Parser<'a> {
    rest: &'a [u8],
}

impl Parser<'_> {
    fn derivation(&mut self) -> Result<Derivation, String> {
        let dynamic = self.accept("DrvWithVersion(\"xp-dyn-drv\",");
        if !dynamic {
            self.expect("Derive(")?;
        }
        let derivation = Derivation {
            outputs: self.list(|parser| parser.pair(Self::text, Self::output))?,
            inputs: self.comma()?.list(|parser| {
                parser.pair(Self::path, |parser| parser.wanted(dynamic.then_some(0)))
            })?,
            sources: self.comma()?.list(Self::path)?,
            system: self.comma()?.text()?,
            builder: self.comma()?.string()?,
            arguments: self.comma()?.list(Self::string)?,
            environment: self.comma()?.list(|parser| parser.pair(Self::string, Self::string))?,
            dynamic,
        };
        self.expect(")")?;
        if self.rest.is_empty() { Ok(derivation) } else { Err("expected the end".into()) }
    }

    fn output(&mut self) -> Result<Output, String> {
        Ok(Output {
            path: if self.accept("\"\"") { None } else { Some(self.path()?) },
            hash_algorithm: self.comma()?.text()?,
            hash: self.comma()?.text()?,
        })
    }

    /// The outputs wanted of an input. In a dynamic derivation they may have outputs in turn.
    fn wanted(&mut self, dynamic_depth: Option<usize>) -> Result<BTreeSet<String>, String> {
        match dynamic_depth {
            Some(MAX_DYNAMIC_DEPTH) => Err("outputs are nested too deeply".into()),
            Some(depth) if self.rest.starts_with(b"(") => {
                let nested = |parser: &mut Self| {
                    parser.pair(Self::text, |parser| parser.wanted(Some(depth + 1))).map(drop)
                };
                let (outputs, ()) =
                    self.pair(|parser| parser.list(Self::text), |parser| parser.list(nested))?;
                Ok(outputs)
            }
            _ => self.list(Self::text),
        }
    }

    fn list<T, C: Default + Extend<T>>(
        &mut self,
        item: impl Fn(&mut Self) -> Result<T, String>,
    ) -> Result<C, String> {
        self.expect("[")?;
        let (mut items, mut separator) = (C::default(), "");
        while !self.accept("]") {
            self.expect(separator)?;
            items.extend([item(self)?]);
            separator = ",";
        }
        Ok(items)
    }

    fn pair<K, V>(
        &mut self,
        key: impl FnOnce(&mut Self) -> Result<K, String>,
        value: impl FnOnce(&mut Self) -> Result<V, String>,
    ) -> Result<(K, V), String> {
        self.expect("(")?;
        let pair = (key(self)?, value(self.comma()?)?);
        self.expect(")")?;
        Ok(pair)
    }

    fn path(&mut self) -> Result<StorePath, String> {
        self.text()?.parse()
    }

    fn text(&mut self) -> Result<String, String> {
        String::from_utf8(self.string()?)
            .map_err(|error| format!("{} is not UTF-8", quoted(error.as_bytes())))
    }

    fn string(&mut self) -> Result<Vec<u8>, String> {
        self.expect("\"")?;
        let mut string = Vec::new();
        loop {
            let special = self.rest.iter().position(|byte| matches!(byte, b'"' | b'\\'));
            let (plain, rest) = self.rest.split_at(special.unwrap_or(self.rest.len()));
            string.extend_from_slice(plain);
            match rest {
                [b'"', rest @ ..] => {
                    self.rest = rest;
                    return Ok(string);
                }
                [b'\\', escaped, rest @ ..] => {
                    self.rest = rest;
                    string.push(match escaped {
                        b'n' => b'\n',
                        b'r' => b'\r',
                        b't' => b'\t',
                        other => *other,
                    });
                }
                _ => return Err("a string does not end".into()),
            }
        }
    }

    fn comma(&mut self) -> Result<&mut Self, String> {
        self.expect(",")?;
        Ok(self)
    }

    fn expect(&mut self, token: &str) -> Result<(), String> {
        if self.accept(token) { Ok(()) } else { Err(format!("expected `{token}`")) }
    }

    fn accept(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token.as_bytes()).map(|rest| self.rest = rest).is_some()
    }
}
