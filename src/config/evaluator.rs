//! The subset of Python that configs use: assignments of literals, `dict(…)`, names and arithmetic.

use std::sync::Arc;

use indexmap::IndexMap;
use ruff_python_ast::token::TokenKind;
use ruff_python_ast::{self as ast, Expr, Operator, Stmt};
use ruff_python_parser::{Mode, lexer, parse_module};
use ruff_text_size::Ranged;
use serde_json::Value;

use super::arithmetic::arithmetic;
use super::node::{Content, Node, Place};
use crate::error::{Error, Result};
use crate::limits::{MAX_CONFIG_NESTING, MAX_CONFIG_VALUES};

/// An index into the objects. Two names can hold one, so a change shows through both, as in Python.
type Id = usize;

#[derive(Clone)]
enum Object {
    Scalar(Value),
    List(Vec<Id>),
    Map(IndexMap<String, Entry>),
}

#[derive(Clone)]
struct Entry {
    value: Id,
    /// The line that its key was set on.
    line: u64,
}

/// An object, and the line that made it.
struct Made {
    object: Object,
    line: u64,
}

/// The first object, which maps each variable to its value.
const VARIABLES: Id = 0;

struct Evaluator<'a> {
    file: &'a Arc<str>,
    line_starts: Vec<usize>,
    objects: Vec<Made>,
    /// Values and bytes of text made so far.
    spent: usize,
    depth: usize,
    line: u64,
}

/// The file's variables, as a map. Those in `overrides` get that value whenever they are assigned.
pub(super) fn evaluate(text: &str, file: &Arc<str>, overrides: &[(String, Node)]) -> Result<Node> {
    let line_starts = [0]
        .into_iter()
        .chain(text.match_indices('\n').map(|(at, _)| at + 1))
        .collect();
    let mut evaluator = Evaluator {
        file,
        line_starts,
        objects: vec![Made {
            object: Object::Map(IndexMap::new()),
            line: 0,
        }],
        spent: 0,
        depth: 0,
        line: 0,
    };
    evaluator.check_nesting(text)?;
    let module = parse_module(text).map_err(|error| {
        evaluator
            .at(&error.location)
            .error(format_args!("this is not valid Python: {}", error.error))
    })?;
    for statement in module.suite() {
        evaluator.run(statement, overrides)?;
    }
    evaluator.node(VARIABLES, 0)
}

impl Evaluator<'_> {
    /// Dropping a syntax tree recurses, so a deep one is refused before it is built.
    fn check_nesting(&self, text: &str) -> Result<()> {
        // For each open bracket, the tokens since its last comma: an upper bound on the tree's depth there.
        let mut lexer = lexer::lex(text, Mode::Module);
        let mut runs = vec![0];
        loop {
            match (lexer.next_token(), runs.len() - 1) {
                (TokenKind::EndOfFile, _) => return Ok(()),
                (
                    TokenKind::Lpar | TokenKind::Lsqb | TokenKind::Lbrace | TokenKind::Indent,
                    last,
                ) => {
                    runs[last] += 1;
                    runs.push(0);
                }
                (
                    TokenKind::Rpar | TokenKind::Rsqb | TokenKind::Rbrace | TokenKind::Dedent,
                    1..,
                ) => _ = runs.pop(),
                (TokenKind::Lambda | TokenKind::Yield, last) => runs.insert(last, 0),
                (TokenKind::Comma | TokenKind::Newline, last) => runs[last] = 0,
                (TokenKind::Comment | TokenKind::NonLogicalNewline | TokenKind::String, _) => {}
                (_, last) => runs[last] += 1,
            }
            if runs.len() > MAX_CONFIG_NESTING
                || runs.iter().sum::<usize>() > 8 * MAX_CONFIG_NESTING
            {
                return Err(self.too_deep());
            }
        }
    }

    fn at(&mut self, syntax: &impl Ranged) -> &Self {
        self.line =
            self.line_starts
                .partition_point(|&start| start <= syntax.start().to_usize()) as u64;
        self
    }

    fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::config(cause).at(&Place {
            file: self.file.clone(),
            line: self.line,
        })
    }

    fn too_deep(&self) -> Error {
        self.error(format_args!(
            "a value is nested more than {MAX_CONFIG_NESTING} deep, or holds itself"
        ))
    }

    fn unsupported(&mut self, syntax: &impl Ranged, what: &str) -> Error {
        self.at(syntax).error(format_args!("this {what} is not supported: a config is read as data, with literals, dict(…), names and arithmetic"))
    }

    fn spend(&mut self, amount: usize) -> Result<()> {
        self.spent = self.spent.saturating_add(amount);
        if self.spent > MAX_CONFIG_VALUES {
            Err(self.error(format_args!(
                "the config builds more than {MAX_CONFIG_VALUES} values"
            )))
        } else {
            Ok(())
        }
    }

    fn add(&mut self, object: Object) -> Result<Id> {
        self.spend(1 + object.len())?;
        self.objects.push(Made {
            object,
            line: self.line,
        });
        Ok(self.objects.len() - 1)
    }

    fn add_json(&mut self, value: Value) -> Result<Id> {
        let object = match value {
            Value::Array(items) => Object::List(
                items
                    .into_iter()
                    .map(|item| self.add_json(item))
                    .collect::<Result<_>>()?,
            ),
            Value::Object(map) => Object::Map(
                map.into_iter()
                    .map(|(key, item)| {
                        Ok((
                            key,
                            Entry {
                                value: self.add_json(item)?,
                                line: self.line,
                            },
                        ))
                    })
                    .collect::<Result<_>>()?,
            ),
            scalar => Object::Scalar(scalar),
        };
        self.add(object)
    }

    fn run(&mut self, statement: &Stmt, overrides: &[(String, Node)]) -> Result<()> {
        match statement {
            Stmt::Pass(_) => Ok(()),
            Stmt::Expr(bare) => self.value(&bare.value).map(drop),
            Stmt::Assign(assignment) => {
                let value = self.value(&assignment.value)?;
                assignment
                    .targets
                    .iter()
                    .try_for_each(|target| match target {
                        Expr::Name(name) => {
                            self.at(target);
                            let forced =
                                overrides.iter().rfind(|entry| entry.0 == name.id.as_str());
                            let value = forced
                                .map_or(Ok(value), |entry| self.add_json(entry.1.to_json()))?;
                            self.set(VARIABLES, name.id.as_str().into(), value)
                        }
                        Expr::Subscript(item) => {
                            let container = self.value(&item.value)?;
                            let key = self.scalar(&item.slice)?;
                            self.set(container, key, value)
                        }
                        _ => Err(self.unsupported(target, "assignment")),
                    })
            }
            _ => Err(self.unsupported(statement, "statement")),
        }
    }

    fn set(&mut self, container: Id, key: Value, value: Id) -> Result<()> {
        self.spend(text_of(&key).len())?;
        match &mut self.objects[container].object {
            Object::Map(map) => {
                _ = map.insert(
                    text_of(&key),
                    Entry {
                        value,
                        line: self.line,
                    },
                )
            }
            Object::List(items) if let Some(at) = position(items, &key) => items[at] = value,
            _ => return Err(self.error(format_args!("there is no item {key} to set"))),
        }
        Ok(())
    }

    fn get(&self, container: Id, key: &Value) -> Result<Id> {
        let found = match &self.objects[container].object {
            Object::Map(map) => map.get(&text_of(key)).map(|entry| entry.value),
            Object::List(items) => position(items, key).map(|at| items[at]),
            Object::Scalar(_) => None,
        };
        found.ok_or_else(|| self.error(format_args!("`{}` is not defined here", text_of(key))))
    }

    fn scalar(&mut self, expression: &Expr) -> Result<Value> {
        let id = self.value(expression)?;
        let Object::Scalar(value) = self.objects[id].object.clone() else {
            return Err(self.at(expression).error("expected a number or text"));
        };
        self.spend(self.objects[id].object.len()).map(|()| value)
    }

    fn value(&mut self, expression: &Expr) -> Result<Id> {
        let line = self.at(expression).line;
        let object = match expression {
            Expr::NoneLiteral(_) => Object::Scalar(Value::Null),
            Expr::BooleanLiteral(truth) => Object::Scalar(truth.value.into()),
            Expr::StringLiteral(text) => Object::Scalar(text.value.to_str().into()),
            Expr::NumberLiteral(number) => match &number.value {
                ast::Number::Float(number) if number.is_finite() => {
                    Object::Scalar((*number).into())
                }
                ast::Number::Int(number) if let Some(number) = number.as_i64() => {
                    Object::Scalar(number.into())
                }
                _ => return Err(self.unsupported(expression, "number")),
            },
            Expr::FString(text) => Object::Scalar(self.format(text)?.into()),
            Expr::Name(name) => return self.get(VARIABLES, &name.id.as_str().into()),
            Expr::Subscript(item) => {
                let container = self.value(&item.value)?;
                let key = self.scalar(&item.slice)?;
                return self.get(container, &key);
            }
            Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. }) => {
                Object::List(
                    elts.iter()
                        .map(|item| self.value(item))
                        .collect::<Result<_>>()?,
                )
            }
            Expr::Dict(map) => {
                let entries = map.items.iter().map(|item| {
                    Ok((
                        item.key.as_ref().map(|key| self.scalar(key)).transpose()?,
                        &item.value,
                    ))
                });
                let entries = entries.collect::<Result<Vec<_>>>()?;
                return self.map(entries, line);
            }
            Expr::Call(call) => match &*call.func {
                Expr::Name(name) if name.id == "dict" => {
                    let keywords = call.arguments.keywords.iter().map(|keyword| {
                        (
                            keyword.arg.as_ref().map(|name| name.as_str().into()),
                            &keyword.value,
                        )
                    });
                    return self.map(
                        call.arguments
                            .args
                            .iter()
                            .map(|other| (None, other))
                            .chain(keywords)
                            .collect(),
                        line,
                    );
                }
                Expr::Attribute(method)
                    if method.attr.as_str() == "copy" && call.arguments.is_empty() =>
                {
                    let original = self.value(&method.value)?;
                    self.objects[original].object.clone()
                }
                _ => return Err(self.unsupported(expression, "call")),
            },
            Expr::UnaryOp(unary) if unary.op == ast::UnaryOp::USub => {
                let zero = self.add(Object::Scalar(0.into()))?;
                let operand = self.value(&unary.operand)?;
                self.combine(zero, Operator::Sub, operand)?
            }
            Expr::BinOp(binary) => {
                let left = self.value(&binary.left)?;
                let right = self.value(&binary.right)?;
                self.combine(left, binary.op, right)?
            }
            _ => return Err(self.unsupported(expression, "expression")),
        };
        self.line = line;
        self.add(object)
    }

    /// A map from entries, where one with no key is another map to take all entries from.
    fn map(&mut self, entries: Vec<(Option<Value>, &Expr)>, line: u64) -> Result<Id> {
        let mut map = IndexMap::new();
        for (key, expression) in entries {
            let line = self.at(expression).line;
            let value = self.value(expression)?;
            self.spend(if key.is_none() {
                self.objects[value].object.len()
            } else {
                0
            })?;
            match (key, &self.objects[value].object) {
                (Some(key), _) => _ = map.insert(text_of(&key), Entry { value, line }),
                (None, Object::Map(other)) => map.extend(other.clone()),
                (None, _) => return Err(self.error("expected a dict")),
            }
        }
        self.line = line;
        self.add(Object::Map(map))
    }

    fn format(&mut self, text: &ast::ExprFString) -> Result<String> {
        let mut out = String::new();
        for part in &text.value {
            match part {
                ast::FStringPart::Literal(literal) => out += literal,
                ast::FStringPart::FString(inner) => {
                    for element in &inner.elements {
                        match element {
                            ast::InterpolatedStringElement::Literal(literal) => {
                                out += &literal.value
                            }
                            ast::InterpolatedStringElement::Interpolation(field)
                                if field.format_spec.is_none()
                                    && field.debug_text.is_none()
                                    && field.conversion.is_none() =>
                            {
                                out += &text_of(&self.scalar(&field.expression)?);
                            }
                            other => return Err(self.unsupported(other, "format")),
                        }
                    }
                }
            }
        }
        Ok(out)
    }

    fn combine(&mut self, left: Id, operator: Operator, right: Id) -> Result<Object> {
        use Object::{List, Scalar};
        let left = self.objects[left].object.clone();
        let right = self.objects[right].object.clone();
        self.spend(left.len() + right.len())?;
        let combined = match (left, operator, right) {
            (Scalar(Value::String(a)), Operator::Add, Scalar(Value::String(b))) => {
                Some(Scalar((a + &b).into()))
            }
            (List(a), Operator::Add, List(b)) => Some(List([a, b].concat())),
            (List(items), Operator::Mult, Scalar(times))
            | (Scalar(times), Operator::Mult, List(items))
                if let Some(times) = times.as_i64() =>
            {
                self.spend(items.len().saturating_mul(times.max(0) as usize))?;
                Some(List(items.repeat(times.max(0) as usize)))
            }
            (Scalar(a), _, Scalar(b)) => arithmetic(&a, operator, &b).map(Scalar),
            _ => None,
        };
        combined.ok_or_else(|| {
            self.error(format_args!(
                "cannot apply `{operator}` to these values, or the result is out of range"
            ))
        })
    }

    fn node(&mut self, id: Id, line: u64) -> Result<Node> {
        self.depth += 1;
        self.line = line;
        if self.depth > MAX_CONFIG_NESTING {
            return Err(self.too_deep());
        }
        self.spend(1 + self.objects[id].object.len())?;
        let content = match self.objects[id].object.clone() {
            Object::Scalar(value) => Content::Scalar(value),
            Object::List(items) => Content::List(
                items
                    .into_iter()
                    .map(|item| self.node(item, self.objects[item].line))
                    .collect::<Result<_>>()?,
            ),
            Object::Map(map) => Content::Map(
                map.into_iter()
                    .map(|(key, entry)| Ok((key, self.node(entry.value, entry.line)?)))
                    .collect::<Result<_>>()?,
            ),
        };
        self.depth -= 1;
        Ok(Node {
            place: Place {
                file: self.file.clone(),
                line,
            },
            content,
        })
    }
}

impl Object {
    /// What copying it costs.
    fn len(&self) -> usize {
        match self {
            Self::Scalar(value) => value.as_str().map_or(0, str::len),
            Self::List(items) => items.len(),
            Self::Map(map) => map.keys().map(|key| 1 + key.len()).sum(),
        }
    }
}

/// As Python's `str` gives it.
fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => "None".to_owned(),
        Value::Bool(truth) => if *truth { "True" } else { "False" }.to_owned(),
        number => number.to_string(),
    }
}

fn position(items: &[Id], index: &Value) -> Option<usize> {
    let index = index.as_i64()?;
    let len = items.len() as i64;
    (-len..len)
        .contains(&index)
        .then(|| index.rem_euclid(len) as usize)
}
