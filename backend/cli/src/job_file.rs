//! Reads a job file, in JSON or TOML.

use std::path::Path;

use serde::de::IgnoredAny;
use tally_model::failure::{Failure, Result};
use tally_model::spec::RunSpec;

use crate::input::{Input, in_plain_words, line_at};

/// The run that the file at `path` describes, with its names and graph checked.
pub(crate) fn parse(input: &Input, path: &Path) -> Result<RunSpec> {
    parse_text(&input.text, path).map_err(|problem| Failure::bad_input(problem).at(&input.name))
}

fn parse_text(text: &str, path: &Path) -> std::result::Result<RunSpec, String> {
    let spec = if is_json(text, path) {
        serde_json::from_str::<IgnoredAny>(text)
            .map_err(|error| format!("not valid JSON: {error}"))?;
        if text.trim_start().starts_with('[') {
            return Err(r#"a job file is one object, like {"jobs": [...]}, not a list"#.into());
        }
        RunSpec::from_json(text.as_bytes())
    } else {
        // By way of JSON, so that both forms have the same meaning and the same messages.
        // Windows line ends must not reach a script that spans lines: `sh` takes them literally.
        RunSpec::from_json(&toml_to_json(&text.replace("\r\n", "\n"))?)
    };
    let spec = spec.map_err(|mistake| in_plain_words(&mistake.to_string()))?;
    if !spec.files.is_empty() {
        return Err(r#"field "files": list files in a job's "inputs" instead"#.into());
    }
    spec.check().map_err(|mistake| mistake.to_string())?;
    Ok(spec)
}

pub(crate) fn is_json(text: &str, path: &Path) -> bool {
    match path.extension().map(|extension| extension.to_ascii_lowercase()) {
        Some(extension) if extension == "json" => true,
        Some(extension) if extension == "toml" => false,
        // TOML may start with `[` too, but never with `[{`.
        _ => text.trim_start().trim_start_matches('[').trim_start().starts_with('{'),
    }
}

pub(crate) fn toml_to_json(text: &str) -> std::result::Result<Vec<u8>, String> {
    let table = text.parse::<toml::Table>().map_err(|error| {
        let line = error.span().map(|span| format!("line {} is ", line_at(text, span.start)));
        format!("{}not valid TOML: {}", line.unwrap_or_default(), error.message())
    })?;
    serde_json::to_vec(&table).map_err(|error| error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    const JSON: &str = r#" {"jobs": [{"name": "a", "command": ["true"], "memory": "1GiB"}]}"#;
    const TOML: &str = "[[jobs]]\r\nname = 'a'\r\ncommand = ['true']\r\nmemory = '1GiB'\r\n";

    #[test]
    fn both_forms_mean_the_same_with_or_without_an_extension() {
        let expected = parse_text(JSON, Path::new("a.json")).unwrap();
        for (text, path) in [(JSON, "-"), (TOML, "-"), (TOML, "a.TOML"), (TOML, "a.txt")] {
            assert_eq!(parse_text(text, Path::new(path)).unwrap(), expected, "{path}");
        }
    }

    #[test]
    fn a_script_that_spans_lines_loses_windows_line_ends() {
        let text = "[[jobs]]\r\nname = 'a'\r\ncommand = '''\r\ncd src\r\nmake\r\n'''\r\n";
        let spec = parse_text(text, Path::new("-")).unwrap();
        assert_eq!(spec.jobs[0].command.argv(), ["sh", "-c", "cd src\nmake\n"]);
    }

    #[test]
    fn a_syntax_error_names_its_line() {
        let toml = parse_text("[[jobs]]\nname = 'a'\nname = 'b'\n", Path::new("-")).unwrap_err();
        assert!(toml.starts_with("line 3 is not valid TOML"), "{toml}");
        let json = parse_text("{\n\"jobs\": [,]}", Path::new("-")).unwrap_err();
        assert!(json.contains("line 2"), "{json}");
    }

    #[test]
    fn a_bare_list_of_jobs_is_shown_the_right_shape() {
        let problem = parse_text(r#"[ {"name": "a"}]"#, Path::new("-")).unwrap_err();
        assert!(problem.contains(r#"{"jobs": [...]}"#), "{problem}");
    }
}
