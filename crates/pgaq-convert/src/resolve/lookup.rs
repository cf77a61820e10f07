//! How a dotted name finds its definition.

use super::catalog::{Catalog, Found, Object};
use super::scope::{Scope, Symbol};
use crate::spelling::qualified;
use crate::syntax::Path;
use std::collections::BTreeSet;
use std::rc::Rc;

impl<'a> Catalog<'a> {
    /// What the first of `names` stand for at the token `at`, and how many of them that takes.
    pub fn find(
        &self,
        scope: &Rc<Scope<'a>>,
        names: &[&str],
        at: usize,
    ) -> Option<(Found<'a>, usize)> {
        let symbols = scope.find(names[0], at);
        let enclosing = scope
            .outwards()
            .find(|around| names.len() > 1 && around.name == names[0]);
        let qualified = enclosing.map(|around| {
            // A routine's parameters and its declarations are two scopes of one name.
            let same = around
                .outwards()
                .take_while(|outer| outer.name == around.name);
            same.map(|scope| scope.own(names[1]))
                .find(|symbols| !symbols.is_empty())
                .unwrap_or_default()
        });
        let is_variable = symbols
            .first()
            .is_some_and(|symbol| symbol.routine().is_none());
        match qualified.filter(|symbols| !symbols.is_empty() && !is_variable) {
            Some(symbols) => Some((Found::Symbols(symbols), 2)),
            // Nothing follows a procedure's name, so `log.write` means a package.
            None if symbols.first().is_some_and(|symbol| {
                names.len() == 1 || symbol.routine().is_none_or(|it| it.returns.is_some())
            }) =>
            {
                Some((Found::Symbols(symbols), 1))
            }
            None => self.find_global(scope, names),
        }
    }

    /// The same, for a name that is not local.
    pub fn find_global(&self, scope: &Scope<'a>, names: &[&str]) -> Option<(Found<'a>, usize)> {
        let member = |(found, used): (Found<'a>, usize)| match (&found, names.get(used)) {
            (Found::Package(package), Some(name)) => Some(package.own(name))
                .filter(|own| !own.is_empty())
                .map(|own| (Found::Symbols(own), used + 1))
                .or(Some((found, used))),
            _ => Some((found, used)),
        };
        let plain = self
            .object(names[0], scope)
            .map(|found| (found, 1))
            .and_then(member);
        let owned = || {
            names
                .get(1)
                .and_then(|name| self.object_of(names[0], name, scope))
                .map(|found| (found, 2))
                .and_then(member)
        };
        match plain {
            Some((_, 2)) => plain,
            Some(_) if !self.owners.contains(names[0]) => plain,
            _ => owned().or(plain).or_else(|| {
                Some((
                    Found::Symbols(self.library_member("standard", names[0])?),
                    1,
                ))
            }),
        }
    }

    pub fn library_member(&self, package: &str, name: &str) -> Option<Vec<Symbol<'a>>> {
        let mut objects = self.objects.get(package)?.iter();
        objects.find_map(|object| match &object.found {
            Found::Package(scope) if scope.is_library() => {
                Some(scope.own(name)).filter(|own| !own.is_empty())
            }
            _ => None,
        })
    }

    /// An unqualified name: the owner's own object, or else one that has no owner, or Oracle's.
    /// Scripts seldom show their synonyms and logins, so another owner's will do if it is alone.
    pub(super) fn object(&self, name: &str, scope: &Scope<'a>) -> Option<Found<'a>> {
        let all = self.objects.get(name)?;
        let others: BTreeSet<_> = all.iter().map(|object| object.owner.as_deref()).collect();
        let only = others.first().copied().filter(|_| others.len() == 1);
        let mut owners = [scope.owner.as_deref(), None, Some("sys")]
            .into_iter()
            .chain(only);
        owners.find_map(|owner| self.latest(all, owner, scope))
    }

    /// `owner.name`. What was defined with no owner may be anyone's. But `logger.log` is not a
    /// routine `log` of ours, unless that was cut from its package.
    fn object_of(&self, owner: &str, name: &str, scope: &Scope<'a>) -> Option<Found<'a>> {
        let all = self.objects.get(name)?;
        let fits = |found: &Found| match found {
            Found::Symbols(symbols) if symbols[0].routine().is_some() => {
                self.owners.contains(owner) || symbols[0].scope.code().key(0) != "create"
            }
            _ => owner != "sys" && !self.objects.contains_key(owner),
        };
        self.latest(all, Some(owner), scope)
            .or_else(|| self.latest(all, None, scope).filter(fits))
    }

    /// The definition that is in force at `scope`: the last before it, or else the next.
    fn latest(
        &self,
        all: &[Object<'a>],
        owner: Option<&str>,
        scope: &Scope<'a>,
    ) -> Option<Found<'a>> {
        let of_owner = || all.iter().filter(|object| object.owner.as_deref() == owner);
        let is_synonym = |object: &&Object| matches!(object.found, Found::Synonym(_));
        let real = || of_owner().filter(|object| !is_synonym(object));
        let before = real().rfind(|object| object.source.index <= scope.source.index);
        let object = before.or(real().next()).or(of_owner().next())?;
        if real().all(Object::can_be_overload) && real().count() > 1 {
            let symbols = real().flat_map(|object| {
                if let Found::Symbols(symbols) = &object.found {
                    &symbols[..]
                } else {
                    &[]
                }
            });
            return Some(Found::Symbols(symbols.cloned().collect()));
        }
        let Found::Synonym(target) = object.found else {
            return Some(object.found.clone());
        };
        let targets = self
            .objects
            .get(target.last())?
            .iter()
            .filter(|object| !is_synonym(object));
        let fits = |object: &&Object| {
            target.qualifier().is_none()
                || object.owner.is_none()
                || object.owner.as_deref() == target.qualifier()
        };
        Some(targets.rev().find(fits)?.found.clone())
    }

    /// The name in PostgreSQL of something that no script defines. Of three parts, the first is
    /// an owner, which a package's schema does not have.
    pub fn foreign_name(&self, names: &[&str]) -> String {
        let synonym = self.objects.get(names[0]).and_then(|all| {
            all.iter().find_map(|object| {
                if let Found::Synonym(target) = object.found {
                    Some(target)
                } else {
                    None
                }
            })
        });
        let names = [&synonym.map_or(vec![names[0]], Path::parts), &names[1..]].concat();
        match names[..] {
            [.., schema, name] => qualified(Some(schema), name),
            _ => qualified(None, names[0]),
        }
    }
}
