//! Nix's list of remote builders, as in `/etc/nix/machines`.

mod address;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use tally_model::text::decode;

pub use address::Address;

/// A file that includes itself gets this deep.
const MAX_DEPTH: usize = 16;
const MAX_MACHINES: usize = 1000;

/// A machine that has Nix. What is empty or absent here is for the machine itself to tell.
#[derive(Clone, Debug, PartialEq)]
pub struct Machine {
    pub address: Address,
    pub systems: Vec<String>,
    pub slots: Option<u32>,
    /// How many times as fast it is as a machine whose factor is 1.
    pub speed_factor: Option<f64>,
    pub features: Option<Vec<String>>,
    pub mandatory_features: Vec<String>,
}

impl Machine {
    /// A machine of which only the address is known.
    pub fn at(address: Address) -> Self {
        let (systems, mandatory_features) = Default::default();
        Self {
            address,
            systems,
            slots: None,
            speed_factor: None,
            features: None,
            mandatory_features,
        }
    }

    /// Reads an entry, in which `-` leaves a field at its default. As in Nix, further fields are
    /// ignored.
    fn parse(entry: &str, directory: &Path) -> Result<Self, String> {
        let fields = Vec::from_iter(entry.split_whitespace());
        let field = |index: usize| fields.get(index).copied().filter(|field| *field != "-");
        let list = |index| {
            let names = field(index).unwrap_or_default().split(',');
            Vec::from_iter(names.filter(|name| !name.is_empty()).map(String::from))
        };
        let mut address = Address::of_builder(field(0).ok_or("it names no machine")?)?;
        address.key = field(2).map(|key| directory.join(key)).or(address.key);
        if let Some(encoded) = field(7) {
            address.set_host_key(encoded)?;
        }
        let slots = field(3).unwrap_or("1");
        let slots = slots.parse().map_err(|_| {
            format!("its fourth field, {slots:?}, must be the number of builds at once, or `-`")
        })?;
        let speed = field(4).unwrap_or("1");
        let factor = speed.parse().ok().filter(|it: &f64| it.is_finite() && *it >= 0.0);
        let factor = factor.ok_or_else(|| {
            format!("its fifth field, {speed:?}, must be a speed factor such as 2, or `-`")
        })?;
        Ok(Self {
            address,
            systems: list(1),
            slots: Some(slots),
            speed_factor: Some(if factor == 0.0 { 1.0 } else { factor }),
            features: Some(list(5)),
            mandatory_features: list(6),
        })
    }
}

/// The machines of a file and of those that it includes. One that takes no builds is left out.
pub fn read(file: &Path) -> Result<Vec<Machine>, String> {
    let mut machines = Vec::new();
    let file = std::path::absolute(file).map_err(|error| error.to_string())?;
    read_into(&file, 0, &mut machines)?;
    machines.retain(|machine| machine.slots != Some(0));
    Ok(machines)
}

fn read_into(file: &Path, depth: usize, machines: &mut Vec<Machine>) -> Result<(), String> {
    let text = match fs::read(file) {
        // Nix passes over an included file that is not there.
        Err(error) if depth > 0 && error.kind() == ErrorKind::NotFound => return Ok(()),
        read => read.map_err(|error| error.to_string()).and_then(|bytes| decode(&bytes)),
    };
    let text = text.map_err(|problem| format!("cannot read {}: {problem}", file.display()))?;
    let directory = file.parent().map_or_else(PathBuf::new, Path::to_path_buf);
    for (line, number) in text.replace("\r\n", "\n").split(['\n', '\r']).zip(1..) {
        let at_line = |problem| format!("{}, line {number}: {problem}", file.display());
        let entries = line.split('#').next().unwrap_or_default().split(';');
        for entry in entries.map(str::trim).filter(|entry| !entry.is_empty()) {
            match entry.strip_prefix('@') {
                Some(_) if depth == MAX_DEPTH => {
                    return Err(at_line("the files include each other".into()));
                }
                Some(name) => read_into(&directory.join(name.trim()), depth + 1, machines)?,
                None if machines.len() == MAX_MACHINES => {
                    return Err(at_line(format!("there are more than {MAX_MACHINES} machines")));
                }
                None => machines.push(Machine::parse(entry, &directory).map_err(at_line)?),
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_text(text: &str) -> Result<Vec<Machine>, String> {
        let directory = tempfile::tempdir().unwrap();
        fs::write(directory.path().join("machines"), text).unwrap();
        fs::write(directory.path().join("more"), "included").unwrap();
        read(&directory.path().join("machines"))
    }

    #[test]
    fn every_field_is_read() {
        let line = "ssh-ng://nix@mac:2222 aarch64-darwin,x86_64-darwin /key 8 2.5 a,b b c3NoLXJzYSBBQUFBCg==";
        let [mac] = &read_text(line).unwrap()[..] else { panic!() };
        assert_eq!(mac.systems, ["aarch64-darwin", "x86_64-darwin"]);
        assert_eq!((mac.slots, mac.speed_factor), (Some(8), Some(2.5)));
        assert_eq!(mac.features, Some(vec!["a".into(), "b".into()]));
        assert_eq!(mac.mandatory_features, ["b"]);
        assert_eq!(mac.address.key.as_deref(), Some(Path::new("/key")));
        assert_eq!(mac.address.host_key.as_deref(), Some("ssh-rsa AAAA"));
    }

    #[test]
    fn comments_semicolons_includes_and_defaults_are_as_in_nix() {
        let text = "\u{feff}# ours\rone - - - 0 ; ssh://two\t-  # three; four\r\n\r\n@ more\n@/absent\noff - - 0\n";
        let machines = read_text(text).unwrap();
        let hosts = Vec::from_iter(machines.iter().map(|it| it.address.host.as_str()));
        assert_eq!(hosts, ["one", "two", "included"]);
        for machine in machines {
            assert_eq!((machine.slots, machine.speed_factor), (Some(1), Some(1.0)));
            assert_eq!((machine.systems, machine.features), (vec![], Some(vec![])));
        }
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        for (entry, problem) in [
            ("mac x86_64-darwin 8 /key", "fourth field"),
            ("mac - - 1 fast", "fifth field"),
            ("mac - - 1 -2", "fifth field"),
            ("mac - - 1 1 - - ssh-ed25519 AAAA", "base64 -w0"),
            ("- x86_64-linux", "names no machine"),
            ("s3://bucket", "cannot build"),
            ("@machines", "include each other"),
        ] {
            let error = read_text(&format!("\n{entry}")).unwrap_err();
            assert!(error.contains("machines, line 2: ") && error.contains(problem), "{error}");
        }
    }
}
