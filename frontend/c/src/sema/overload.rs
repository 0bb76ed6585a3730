//! Chooses among a program's `overloadable` functions: the winner is no worse than any other on
//! each argument.

use refcl_builtins::types::Arithmetic;

use super::Checker;
use super::conversion::space_includes;
use super::tree::{Expr, FunctionId};
use super::types::{Kind, Type};

/// How an argument becomes a parameter, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Exact,
    AddsQualifier,
    WidensSpace,
    Promotion,
    Conversion,
    ScalarToVector,
    /// Allowed with a warning.
    Dubious,
}

fn beats(winner: &[Rank], loser: &[Rank]) -> bool {
    match [winner, loser].map(|ranks| ranks.contains(&Rank::Dubious)) {
        [false, true] => true,
        [true, false] => false,
        _ => winner != loser && winner.iter().zip(loser).all(|(a, b)| a <= b),
    }
}

impl Checker<'_> {
    /// The candidates that fit and that no other beats.
    pub(super) fn best_overloads(
        &self,
        candidates: &[FunctionId],
        arguments: &[Expr],
    ) -> Vec<FunctionId> {
        let mut best: Vec<(FunctionId, Vec<Rank>)> = Vec::new();
        for &candidate in candidates {
            let Some(ranks) = self.function_ranks(candidate, arguments) else { continue };
            if !best.iter().any(|(_, other)| beats(other, &ranks)) {
                best.retain(|(_, other)| !beats(&ranks, other));
                best.push((candidate, ranks));
            }
        }
        best.into_iter().map(|(candidate, _)| candidate).collect()
    }

    /// Whether a builtin with these parameters is a better fit than each of `rivals`.
    pub(super) fn prefers_builtin(
        &self,
        parameters: &[Type],
        rivals: &[FunctionId],
        arguments: &[Expr],
        wins_ties: bool,
    ) -> bool {
        let builtin = self
            .ranks(parameters, arguments)
            .unwrap_or_else(|| vec![Rank::Dubious; arguments.len()]);
        let mut rivals = rivals.iter().filter_map(|&rival| self.function_ranks(rival, arguments));
        rivals
            .all(|rival| if wins_ties { !beats(&rival, &builtin) } else { beats(&builtin, &rival) })
    }

    fn function_ranks(&self, function: FunctionId, arguments: &[Expr]) -> Option<Vec<Rank>> {
        let signature = &self.program.functions[function].signature;
        self.ranks(&signature.parameters, arguments).filter(|_| !signature.is_variadic)
    }

    fn ranks(&self, parameters: &[Type], arguments: &[Expr]) -> Option<Vec<Rank>> {
        if parameters.len() != arguments.len() {
            return None;
        }
        arguments
            .iter()
            .zip(parameters)
            .map(|(argument, &parameter)| self.rank(argument, parameter))
            .collect()
    }

    fn rank(&self, argument: &Expr, to: Type) -> Option<Rank> {
        let from = argument.ty;
        Some(match (from.kind, to.kind) {
            _ if self.types().compatible(from, to) => Rank::Exact,
            (Kind::Numbers(element, 1), Kind::Numbers(Arithmetic::Int, 1))
                if element < Arithmetic::Int =>
            {
                Rank::Promotion
            }
            (
                Kind::Numbers(Arithmetic::Float | Arithmetic::Half, 1),
                Kind::Numbers(Arithmetic::Double, 1),
            ) => Rank::Promotion,
            (Kind::Numbers(_, 1), Kind::Numbers(_, 1))
            | (Kind::Pointer(_), Kind::Numbers(Arithmetic::Bool, _)) => Rank::Conversion,
            (Kind::Numbers(_, 1), Kind::Numbers(..)) => Rank::ScalarToVector,
            (_, Kind::Pointer(_) | Kind::Event) if self.is_null(argument) => Rank::Conversion,
            (_, Kind::Sampler) if from.is_integer() => Rank::Conversion,
            _ => return self.pointee_rank(self.types().pointee(from)?, self.types().pointee(to)?),
        })
    }

    fn pointee_rank(&self, from: Type, to: Type) -> Option<Rank> {
        let rank = if from.qualifiers.is_const && !to.is_read_only() {
            Rank::Dubious
        } else if !self.types().compatible(from, to) {
            if from.is_void() || to.is_void() { Rank::Conversion } else { Rank::Dubious }
        } else if from.space() != to.space() {
            Rank::WidensSpace
        } else {
            Rank::AddsQualifier
        };
        space_includes(to.space(), from.space()).then_some(rank)
    }
}
