//! Reading CEL, and finding one's way around its syntax tree.

use std::thread;

use cel::common::ast::{Expr, IdedExpr, LiteralValue, SourceInfo, operators};
use cel::parser::Parser;

/// How deep an expression may nest, counting brackets, calls, conditions and chained signs.
const MAX_DEPTH: u16 = 32;
/// The parser takes over 100 KiB of stack for each level, which is more than a caller may have.
const STACK_BYTES: usize = 32 << 20;

/// What is wrong, after how many bytes of the expression.
pub(super) type Error = (usize, String);

pub(super) fn parse(source: &str) -> Result<(IdedExpr, SourceInfo), Error> {
    if source.trim().is_empty() {
        return Err((0, "it is empty".into()));
    }
    let unreadable = |why: &str| Err((0, format!("it cannot be read: {why}")));
    thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(STACK_BYTES);
        match builder.spawn_scoped(scope, || parse_here(source)) {
            Ok(parser) => parser.join().unwrap_or_else(|_| unreadable("the parser failed")),
            Err(error) => unreadable(&error.to_string()),
        }
    })
}

fn parse_here(source: &str) -> Result<(IdedExpr, SourceInfo), Error> {
    let parser = Parser::new().max_recursion_depth(MAX_DEPTH).enable_optional_syntax(true);
    parser.parse_with_source_info(source).map_err(|errors| {
        let Some(first) = errors.errors.first() else { return (0, "this is not CEL".into()) };
        let [line, column] = [first.pos.0, first.pos.1].map(|it| (it - 1).max(0).unsigned_abs());
        let start: usize = source.split_inclusive('\n').take(line).map(str::len).sum();
        let within = source[start..].char_indices().nth(column);
        let offset = within.map_or(source.len(), |(bytes, _)| start + bytes);
        (offset, in_plain_words(&first.msg, &source[offset..]))
    })
}

/// The parser's own message lists every token that could have followed.
fn in_plain_words(message: &str, rest: &str) -> String {
    let next = rest.split_whitespace().next().map(|word| format!("{word:.20}"));
    match next {
        _ if message.contains("ecursion") => {
            format!("it may nest at most {MAX_DEPTH} deep, and chain as many signs")
        }
        _ if !message.starts_with("Syntax error") => message.into(),
        None => "the expression ends too soon".into(),
        Some(word) if word.starts_with(['"', '\'']) && message.contains("token recognition") => {
            "this text has no closing quote".into()
        }
        Some(word) => {
            let hint = match &*word {
                "=" => "; compare with `==`",
                "and" | "&" => "; write `&&`",
                "or" | "|" => "; write `||`",
                _ => "",
            };
            format!("`{word}` is not expected here{hint}")
        }
    }
}

/// The names in a path such as `job.labels.price`, `job.labels['price']` or `job.labels.?price`.
pub(super) fn path(expression: &IdedExpr) -> Option<Vec<&str>> {
    use operators::{INDEX, OPT_INDEX, OPT_SELECT};
    let (operand, last) = match &expression.expr {
        Expr::Ident(name) => return Some(vec![name]),
        Expr::Select(select) => (&*select.operand, &*select.field),
        Expr::Call(call) if [INDEX, OPT_INDEX, OPT_SELECT].contains(&&*call.func_name) => {
            (call.args.first()?, text(call.args.get(1)?)?)
        }
        _ => return None,
    };
    Some([path(operand)?, vec![last]].concat())
}

/// The value of text in quotes.
pub(super) fn text(expression: &IdedExpr) -> Option<&str> {
    match &expression.expr {
        Expr::Literal(LiteralValue::String(text)) => Some(text),
        _ => None,
    }
}

/// Where an expression begins. The parser places a path at its last dot, a sum at its sign, and a
/// call at its bracket.
pub(super) fn start(expression: &IdedExpr, places: &SourceInfo) -> usize {
    let own = places.offset_for(expression.id).map_or(0, |(start, _)| start as usize);
    let first = match &expression.expr {
        Expr::Select(select) => Some(&*select.operand),
        Expr::Call(call)
            if call.target.is_none() && call.func_name.starts_with(char::is_alphabetic) =>
        {
            return own.saturating_sub(call.func_name.len());
        }
        Expr::Call(call) => call.target.as_deref().or(call.args.first()),
        _ => None,
    };
    first.map_or(own, |first| own.min(start(first, places)))
}
