//! From CEL's syntax tree to a [`Node`], with every name and type checked.

use cel::common::ast::operators::*;
use cel::common::ast::{CallExpr, Expr, IdedExpr, LiteralValue, SourceInfo};
use regex_lite::RegexBuilder;
use tally_model::Label;
use tally_model::text::closest;

use super::evaluate::{Binary, Node, Source, Unary};
use super::fields::{self, field_names};
use super::syntax::{self, Error};
use crate::Reads;

const FUNCTIONS: [&str; 14] = [
    "has",
    "min",
    "max",
    "abs",
    "floor",
    "ceil",
    "sqrt",
    "int",
    "double",
    "startsWith",
    "endsWith",
    "contains",
    "matches",
    "orValue",
];
const MAX_PATTERN_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Type {
    Number,
    Truth,
    Text,
    /// A number or text, as only the job or the worker will tell.
    Label,
}

impl Type {
    fn phrase(self) -> &'static str {
        match self {
            Self::Number => "a number",
            Self::Truth => "true or false",
            Self::Text => "text",
            Self::Label => "a label",
        }
    }
}

type Typed = Result<(Node, Type), Error>;

pub(super) struct Compiler<'a> {
    places: SourceInfo,
    reads: &'a mut Vec<Reads>,
}

impl<'a> Compiler<'a> {
    /// Compiles an expression of one type, and adds what it needs kept up to `reads`.
    pub(super) fn compile(
        source: &str,
        wanted: Type,
        reads: &'a mut Vec<Reads>,
    ) -> Result<Node, Error> {
        let (expression, places) = syntax::parse(source)?;
        Self { places, reads }.expect(&expression, wanted)
    }

    fn refuse<T>(&self, expression: &IdedExpr, problem: impl Into<String>) -> Result<T, Error> {
        Err((syntax::start(expression, &self.places), problem.into()))
    }

    fn expect(&mut self, expression: &IdedExpr, wanted: Type) -> Result<Node, Error> {
        let (node, found) = self.any(expression)?;
        let subject = syntax::path(expression).map_or("a label".into(), |path| path.join("."));
        let fault = format!("{subject} is not {}", wanted.phrase()).into();
        let mismatch = || format!("expected {}, but this is {}", wanted.phrase(), found.phrase());
        match (found, wanted) {
            _ if found == wanted => Ok(node),
            (Type::Label, Type::Number) => Ok(unary(Unary::AsNumber(fault), node)),
            (Type::Label, Type::Text) => Ok(unary(Unary::AsText(fault), node)),
            (Type::Label, Type::Truth) => {
                self.refuse(expression, mismatch() + "; compare it, or test for it with `has(…)`")
            }
            (Type::Truth, Type::Number) => {
                self.refuse(expression, mismatch() + "; write `CONDITION ? 100 : 0`")
            }
            _ => self.refuse(expression, mismatch()),
        }
    }

    fn any(&mut self, expression: &IdedExpr) -> Typed {
        let number = |number: f64| Ok((Node::Constant(Label::Number(number)), Type::Number));
        match (&expression.expr, syntax::path(expression)) {
            (Expr::Select(select), Some(path)) if select.test => self.has(expression, &path),
            (_, Some(path)) => self.read(expression, &path),
            (Expr::Call(call), _) => self.call(expression, call),
            (Expr::Literal(LiteralValue::Boolean(flag)), _) => Ok((truth(**flag), Type::Truth)),
            (Expr::Literal(LiteralValue::Int(whole)), _) => number(**whole as f64),
            (Expr::Literal(LiteralValue::UInt(whole)), _) => number(**whole as f64),
            (Expr::Literal(LiteralValue::Double(real)), _) if real.is_finite() => number(**real),
            (Expr::Literal(LiteralValue::String(text)), _) => {
                Ok((Node::Constant(Label::Text((**text).into())), Type::Text))
            }
            (Expr::Comprehension(_), _) => {
                self.refuse(expression, "a rule cannot loop over a list")
            }
            _ => {
                self.refuse(expression, "a rule takes numbers, text, true and false, and not this")
            }
        }
    }

    fn read(&mut self, expression: &IdedExpr, path: &[&str]) -> Typed {
        let name = path.join(".");
        let (source, kind) = match path {
            ["job", "labels", label] => (Source::JobLabel((*label).into()), Type::Label),
            ["worker", "labels", label] => (Source::WorkerLabel((*label).into()), Type::Label),
            _ => fields::find(&name).map_or_else(|| self.refuse(expression, unknown(path)), Ok)?,
        };
        self.reads.push(fields::reads(&name));
        Ok((Node::Read(source, format!("{name} is absent").into()), kind))
    }

    /// Something with fields of its own, such as `worker.kept`, is there if the first of them is.
    fn has(&mut self, expression: &IdedExpr, path: &[&str]) -> Typed {
        let prefix = path.join(".") + ".";
        let inner = field_names().find(|name| name.starts_with(&prefix));
        let path = inner.map_or(path.to_vec(), |name| name.split('.').collect());
        Ok((unary(Unary::Has, self.read(expression, &path)?.0), Type::Truth))
    }

    fn call(&mut self, whole: &IdedExpr, call: &CallExpr) -> Typed {
        let is_math = |target: &&IdedExpr| syntax::path(target).is_some_and(|it| it == ["math"]);
        let target = call.target.as_deref().filter(|target| !is_math(target));
        let arguments = Vec::from_iter(target.into_iter().chain(&call.args));
        let zero = || "it divides by zero".into();
        match (&*call.func_name, &*arguments) {
            (ADD, &[left, right]) => self.arithmetic(Binary::Add, left, right),
            (SUBSTRACT, &[left, right]) => self.arithmetic(Binary::Subtract, left, right),
            (MULTIPLY, &[left, right]) => self.arithmetic(Binary::Multiply, left, right),
            (DIVIDE, &[left, right]) => self.arithmetic(Binary::Divide(zero()), left, right),
            (MODULO, &[left, right]) => self.arithmetic(Binary::Remainder(zero()), left, right),
            ("min" | "least", all @ [_, _, ..]) => self.extreme(|| Binary::Least, all),
            ("max" | "greatest", all @ [_, _, ..]) => self.extreme(|| Binary::Greatest, all),
            (NEGATE, &[operand]) => self.function(Unary::Negate, operand),
            ("abs", &[operand]) => self.function(Unary::Absolute, operand),
            ("floor", &[operand]) => self.function(Unary::Rising(f64::floor), operand),
            ("ceil", &[operand]) => self.function(Unary::Rising(f64::ceil), operand),
            ("int", &[operand]) => self.function(Unary::Rising(f64::trunc), operand),
            ("sqrt", &[operand]) => self.function(Unary::Rising(|it| it.max(0.0).sqrt()), operand),
            ("double", &[operand]) => Ok((self.expect(operand, Type::Number)?, Type::Number)),

            (LESS, &[left, right]) | (GREATER, &[right, left]) => {
                self.test(Binary::Less, [left, right], Type::Number)
            }
            (LESS_EQUALS, &[left, right]) | (GREATER_EQUALS, &[right, left]) => {
                self.test(Binary::LessOrEqual, [left, right], Type::Number)
            }
            (EQUALS, &[left, right]) => Ok((self.equal(left, right)?, Type::Truth)),
            (NOT_EQUALS, &[left, right]) => {
                Ok((unary(Unary::Not, self.equal(left, right)?), Type::Truth))
            }
            (IN, &[item, among]) => self.membership(item, among),
            ("startsWith", &[text, part]) => {
                self.test(Binary::TextTest(|a, b| a.starts_with(b)), [text, part], Type::Text)
            }
            ("endsWith", &[text, part]) => {
                self.test(Binary::TextTest(|a, b| a.ends_with(b)), [text, part], Type::Text)
            }
            ("contains", &[text, part]) => {
                self.test(Binary::TextTest(|a, b| a.contains(b)), [text, part], Type::Text)
            }
            ("matches", &[text, pattern]) => self.matches(text, pattern),

            (LOGICAL_NOT, &[operand]) => {
                Ok((unary(Unary::Not, self.expect(operand, Type::Truth)?), Type::Truth))
            }
            (name @ (LOGICAL_AND | LOGICAL_OR), &[left, right]) => {
                let sides = [self.expect(left, Type::Truth)?, self.expect(right, Type::Truth)?];
                Ok((Node::Logic(name == LOGICAL_OR, sides.into()), Type::Truth))
            }
            (CONDITIONAL, &[condition, yes, no]) => {
                let condition = self.expect(condition, Type::Truth)?;
                self.choice(condition, yes, no)
            }
            ("orValue", &[field, fallback]) if let Some(path) = syntax::path(field) => {
                let (has, _) = self.has(field, &path)?;
                self.choice(has, field, fallback)
            }

            (INDEX | OPT_INDEX, _) => self
                .refuse(whole, "only a name in quotes can be looked up, as in `job.labels['a-b']`"),
            (name, _) if FUNCTIONS.contains(&name) => {
                self.refuse(whole, format!("`{name}` does not take these arguments"))
            }
            (name, _) => {
                let hint = closest(name, FUNCTIONS).map_or_else(
                    || format!("the functions are {}", FUNCTIONS.join(", ")),
                    |near| format!("did you mean `{near}`?"),
                );
                self.refuse(whole, format!("unknown function `{name}`; {hint}"))
            }
        }
    }

    fn function(&mut self, operation: Unary, operand: &IdedExpr) -> Typed {
        Ok((unary(operation, self.expect(operand, Type::Number)?), Type::Number))
    }

    fn arithmetic(&mut self, operation: Binary, left: &IdedExpr, right: &IdedExpr) -> Typed {
        Ok((self.test(operation, [left, right], Type::Number)?.0, Type::Number))
    }

    fn test(&mut self, operation: Binary, [left, right]: [&IdedExpr; 2], of: Type) -> Typed {
        let operands = [self.expect(left, of)?, self.expect(right, of)?];
        Ok((Node::Binary(operation, operands.into()), Type::Truth))
    }

    fn extreme(&mut self, operation: fn() -> Binary, operands: &[&IdedExpr]) -> Typed {
        let mut node = self.expect(operands[0], Type::Number)?;
        for operand in &operands[1..] {
            node = Node::Binary(operation(), [node, self.expect(operand, Type::Number)?].into());
        }
        Ok((node, Type::Number))
    }

    /// Compiles two expressions that must be of one type, where a label is a number or text.
    fn alike(&mut self, left: &IdedExpr, right: &IdedExpr) -> Result<([Node; 2], Type), Error> {
        let ((left_node, one), (right_node, other)) = (self.any(left)?, self.any(right)?);
        let types = [one, other];
        let common = match types.contains(&Type::Label) {
            _ if one == other => one,
            true if !types.contains(&Type::Truth) => Type::Label,
            is_label => {
                let hint = if is_label { "; a label is 'true' or 'false', in quotes" } else { "" };
                let (one, other) = (one.phrase(), other.phrase());
                return self.refuse(right, format!("expected {one}, but this is {other}{hint}"));
            }
        };
        Ok(([left_node, right_node], common))
    }

    fn choice(&mut self, condition: Node, yes: &IdedExpr, no: &IdedExpr) -> Typed {
        let ([yes, no], kind) = self.alike(yes, no)?;
        Ok((Node::Choice([condition, yes, no].into()), kind))
    }

    /// A comparison that could never be true is refused, as it would silently do nothing.
    fn equal(&mut self, left: &IdedExpr, right: &IdedExpr) -> Result<Node, Error> {
        let (operands, kind) = self.alike(left, right)?;
        let is_kind = operands.iter().any(|it| matches!(it, Node::Read(Source::JobKind, _)));
        for (side, text) in [left, right].into_iter().filter_map(|it| Some((it, syntax::text(it)?)))
        {
            let kinds = crate::Kind::ALL.map(crate::Kind::as_str);
            if kind == Type::Label && matches!(Label::from(text), Label::Number(_)) {
                return self.refuse(side, "such a label is a number, so leave out the quotes");
            } else if is_kind && !kinds.contains(&text) {
                return self.refuse(side, format!("the kinds of job are {}", kinds.join(", ")));
            }
        }
        Ok(Node::Binary(Binary::Equal, operands.into()))
    }

    fn membership(&mut self, item: &IdedExpr, among: &IdedExpr) -> Typed {
        match (&among.expr, syntax::path(among).zip(syntax::text(item))) {
            (Expr::List(list), _) => {
                let mut node = truth(false);
                for other in &list.elements {
                    node = Node::Logic(true, [node, self.equal(item, other)?].into());
                }
                Ok((node, Type::Truth))
            }
            (_, Some((path, name))) => self.has(among, &[&*path, &[name]].concat()),
            _ => self.refuse(among, "`in` takes a list, or a name in quotes and then `job.labels`"),
        }
    }

    fn matches(&mut self, text: &IdedExpr, pattern: &IdedExpr) -> Typed {
        let Some(source) = syntax::text(pattern) else {
            return self.refuse(pattern, "`matches` takes a pattern in quotes");
        };
        match RegexBuilder::new(source).size_limit(MAX_PATTERN_BYTES).build() {
            Ok(regex) => {
                Ok((unary(Unary::Matches(regex), self.expect(text, Type::Text)?), Type::Truth))
            }
            Err(error) => self.refuse(pattern, format!("this pattern cannot be used: {error}")),
        }
    }
}

fn unary(operation: Unary, operand: Node) -> Node {
    Node::Unary(operation, operand.into())
}

fn truth(truth: bool) -> Node {
    Node::Constant(Label::Number(truth.into()))
}

fn unknown(path: &[&str]) -> String {
    let (name, last) = (path.join("."), path[path.len() - 1]);
    let last_of = |name: &'static str| name.rsplit('.').next().unwrap_or(name);
    let labels = closest(&path[..path.len() - 1].join("."), ["job.labels", "worker.labels"]);
    let ending_in = |last| {
        let fields = field_names().filter(|known| last_of(known) == last);
        fields.min_by_key(|known| !known.starts_with(path[0]))
    };
    let is_of_view = |known: &&str| known.starts_with(path[0]);
    let is_begun = |known: &&str| known.starts_with(&name);
    let near = match (path, labels) {
        ([view @ ("job" | "worker"), "labels"], _) => Some(format!("{view}.labels.NAME")),
        ([_, _, _], Some(labels)) => Some(format!("{labels}.{last}")),
        _ => (field_names().find(is_begun))
            .or_else(|| ending_in(last))
            .or_else(|| ending_in(closest(last, field_names().filter(is_of_view).map(last_of))?))
            .map(Into::into),
    };
    let hint = match (near, path) {
        (Some(near), _) => format!("did you mean `{near}`?"),
        (_, [view @ ("job" | "worker"), field, ..]) => {
            format!("a label is read as `{view}.labels.{field}`, and `[[jobs]]` can give jobs one")
        }
        (_, [_]) => "text goes in quotes, as does an odd name in `job.labels['a-b']`".into(),
        _ => "fields begin with `job`, `worker` or `instance`, and text goes in quotes".into(),
    };
    format!("unknown field `{name}`; {hint}")
}
