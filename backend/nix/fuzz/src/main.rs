//! Under `cargo fuzz`, feeds the readers. Run by itself, it writes a corpus to start from.

#![cfg_attr(fuzzing, no_main)]

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    tally_nix_fuzz::read_session(input);
    tally_nix_fuzz::read_nar(input);
});

#[cfg(not(fuzzing))]
fn main() -> std::io::Result<()> {
    use tally_nix_fuzz::samples;

    let corpus = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/readers");
    std::fs::create_dir_all(corpus)?;
    (0..100).try_for_each(|seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        std::fs::write(format!("{corpus}/nar-{seed}"), samples::nar(&mut random))?;
        std::fs::write(format!("{corpus}/session-{seed}"), samples::session(&mut random).0)
    })
}
