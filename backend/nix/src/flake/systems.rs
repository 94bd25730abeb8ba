//! Telling which system an attribute is for when it cannot be evaluated far enough to say.

/// How the names of Nixpkgs' processors begin, and its kernels.
const PROCESSORS: [&str; 12] = [
    "aarch64",
    "arm",
    "i686",
    "javascript",
    "loongarch",
    "m68k",
    "mips",
    "powerpc",
    "riscv",
    "s390",
    "wasm",
    "x86_64",
];
const KERNELS: [&str; 12] = [
    "cygwin", "darwin", "freebsd", "ghcjs", "linux", "netbsd", "none", "openbsd", "redox",
    "solaris", "wasi", "windows",
];

/// The innermost name on a path that is a system's, as in `checks.aarch64-darwin.unit`.
pub(super) fn system_in(path: &[String]) -> Option<&str> {
    path.iter().rev().map(String::as_str).find(|name| {
        name.split_once('-').is_some_and(|(processor, kernel)| {
            KERNELS.contains(&kernel) && PROCESSORS.iter().any(|it| processor.starts_with(it))
        })
    })
}

/// Why an attribute for this system is left out, if it is. If the task names no systems, none is.
pub(super) fn why_other_system(system: &str, systems: &[String]) -> Option<String> {
    let is_native =
        system == "builtin" || systems.is_empty() || systems.iter().any(|own| own == system);
    (!is_native).then(|| format!("it is for {system}, and the task is for {}", systems.join(", ")))
}
