//! Python's arithmetic on numbers. There is no result where Python has none, or one past 64 bits.

use ruff_python_ast::Operator;
use serde_json::Value;

pub(super) fn arithmetic(a: &Value, operator: Operator, b: &Value) -> Option<Value> {
    if let (Some(a), Some(b), false) = (a.as_i64(), b.as_i64(), operator == Operator::Div) {
        let floored = || {
            a.checked_div(b)
                .map(|quotient| quotient - i64::from(a % b != 0 && (a < 0) != (b < 0)))
        };
        let whole = match operator {
            Operator::Add => a.checked_add(b),
            Operator::Sub => a.checked_sub(b),
            Operator::Mult => a.checked_mul(b),
            Operator::FloorDiv => floored(),
            Operator::Mod => a.checked_sub(floored()?.checked_mul(b)?),
            Operator::Pow if b < 0 => return arithmetic(&(a as f64).into(), operator, &b.into()),
            Operator::Pow => a.checked_pow(b.try_into().ok()?),
            _ => None,
        };
        return whole.map(Value::from);
    }
    let a = a.as_f64()?;
    let b = b.as_f64()?;
    let result = match operator {
        Operator::Add => a + b,
        Operator::Sub => a - b,
        Operator::Mult => a * b,
        Operator::Div => a / b,
        Operator::FloorDiv => (a / b).floor(),
        Operator::Mod => a - b * (a / b).floor(),
        Operator::Pow => a.powf(b),
        _ => return None,
    };
    result.is_finite().then(|| result.into())
}
