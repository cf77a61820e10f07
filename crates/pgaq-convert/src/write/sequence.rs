//! Puts the pieces in an order that runs.
//!
//! Oracle keeps an object that does not compile, and tries again later. PostgreSQL needs a type
//! before a routine that names it. So scripts are ordered by what they use, and a definition is
//! then moved up to its first use if it still comes later.

use std::collections::{BTreeSet, HashMap};

use super::{Piece, Role};
use crate::diagnostic::Diagnostic;
use crate::order::after_what_they_need;
use crate::read::code::Code;
use crate::spelling::{among, commented};
use crate::syntax::Tree;

const CREATES_QUEUE: &str =
    "create_queue_table create_queue create_sharded_queue create_transactional_event_queue";
const PREPARES_QUEUE: &str = "start_queue add_subscriber";
const TEARS_DOWN: &str = "drop drop_queue drop_queue_table drop_sharded_queue \
    drop_transactional_event_queue \
    drop_job remove_subscriber unregister purge_queue_table stop_queue truncate";

/// The pieces that provide each name, and how far along each brings it: 0 makes it, and 1 readies
/// a queue for use.
type Providers = HashMap<String, Vec<(usize, u8)>>;

pub(super) fn in_running_order(mut pieces: Vec<Piece>, scripts: usize) -> Vec<Piece> {
    if scripts > 1 {
        for script in pieces.chunk_by_mut(|one, next| one.source.script == next.source.script) {
            set_aside_teardown(script);
            end_script(script);
        }
        let order = script_order(&pieces, scripts);
        pieces.sort_by_key(|piece| order[piece.source.script]);
    }
    let providers = providers(&pieces);
    let order = after_what_they_need(pieces.len(), |index| {
        definitions_needed(&pieces, &providers, index)
    });
    let mut pieces: Vec<Option<Piece>> = pieces.into_iter().map(Some).collect();
    order
        .into_iter()
        .filter_map(|index| pieces[index].take())
        .collect()
}

fn runs(piece: &Piece) -> bool {
    matches!(
        piece.source.tree,
        Tree::Run(_) | Tree::NativeBlock(..) | Tree::Sql(_)
    )
}

fn calls(code: &Code, names: &str) -> bool {
    (0..code.len()).any(|at| among(names, code.key(at)))
}

/// A script that only takes things down would, wherever it stood, fail or undo the others.
fn set_aside_teardown(script: &mut [Piece]) {
    // It may have a routine or two of its own, if it drops a queue.
    let is_routine = |piece: &Piece| piece.objects.iter().any(|object| object.kind == "routine");
    let drops_queue = |piece: &Piece| {
        runs(piece) && calls(&piece.source.unit.code, "drop_queue drop_queue_table")
    };
    let keeps_routines = script.iter().any(drops_queue);
    let stays = |piece: &Piece| keeps_routines && is_routine(piece);
    let codes = || {
        script
            .iter()
            .filter(|piece| !stays(piece))
            .map(|piece| &piece.source.unit.code)
    };
    let says = |code: &Code, word: &str| {
        code.tokens
            .iter()
            .any(|token| token.key.trim_start_matches(['\'', ' ']).starts_with(word))
    };
    let builds = |code: &Code| {
        says(code, "create")
            || calls(code, PREPARES_QUEUE)
            || calls(code, "register enqueue_array")
            || code.has(". enqueue")
    };
    if codes().any(builds) || !codes().any(|code| calls(code, TEARS_DOWN) || says(code, "drop ")) {
        return;
    }
    for piece in script.iter_mut().filter(|piece| !stays(piece)) {
        (piece.text, piece.role) = (commented(&piece.text), Role::Neutral);
    }
    let message = "this script only takes things down, so it is left as comments";
    script[0].findings.push(Diagnostic::warning(
        script[0].line(),
        message,
        "convert it by itself when you need it",
    ));
}

/// What one script has set must not hold for the next.
fn end_script(script: &mut [Piece]) {
    let stops = script
        .iter()
        .any(|piece| piece.text.starts_with("\\set ON_ERROR_STOP on"));
    if let (true, Some(last)) = (stops, script.last_mut()) {
        last.text += "\n\\set ON_ERROR_STOP off\n";
    }
}

/// Every name and dotted pair in a text, in its strings too.
fn names_in(text: &str) -> BTreeSet<String> {
    let text = text.to_lowercase().replace('"', "");
    let mut names = BTreeSet::new();
    for path in text
        .split(|c: char| !c.is_alphanumeric() && !"_$#.".contains(c))
        .filter(|path| !path.is_empty())
    {
        let parts: Vec<&str> = path.split('.').collect();
        names.extend(
            parts
                .iter()
                .map(|&part| part.to_owned())
                .chain(parts.windows(2).map(|pair| pair.join("."))),
        );
    }
    names
}

fn plain(name: &str) -> String {
    name.to_lowercase().replace('"', "")
}

fn providers(pieces: &[Piece]) -> Providers {
    let mut providers = Providers::new();
    for (index, piece) in pieces.iter().enumerate() {
        let defined = piece.provides.iter().map(|name| (plain(name), 0));
        let queues = queues_of(&piece.source.unit.code)
            .into_iter()
            .filter(|_| runs(piece) && piece.role != Role::Neutral);
        defined
            .chain(queues)
            .for_each(|(name, stage)| providers.entry(name).or_default().push((index, stage)));
    }
    providers
}

/// The queues and queue tables that a block creates or readies, as far as it names them.
fn queues_of(code: &Code) -> Vec<(String, u8)> {
    let mut queues = Vec::new();
    for at in (0..code.len())
        .filter(|&at| among(CREATES_QUEUE, code.key(at)) || among(PREPARES_QUEUE, code.key(at)))
    {
        let wanted = if code.key(at) == "create_queue_table" {
            "queue_table =>"
        } else {
            "queue_name =>"
        };
        let end = code.find(at..code.len(), ";").unwrap_or(code.len());
        let name = code
            .string(code.find(at..end, wanted).unwrap_or(at) + 2)
            .map(|name| plain(&name))
            .unwrap_or_default();
        let (name, stage) = (
            name.rsplit('.').next().unwrap_or_default(),
            u8::from(among(PREPARES_QUEUE, code.key(at))),
        );
        queues.extend([(name.to_owned(), stage), (format!("aq${name}"), stage)]);
    }
    queues
}

/// The place of each script. Those that only run something come last.
fn script_order(pieces: &[Piece], scripts: usize) -> Vec<usize> {
    let mut providers = providers(pieces);
    // A string names a payload's type or a callback with or without its schema.
    for (name, found) in providers.clone() {
        providers
            .entry(name.rsplit('.').next().unwrap_or_default().to_owned())
            .or_insert(found);
    }
    let mut members = vec![Vec::new(); scripts];
    pieces
        .iter()
        .enumerate()
        .for_each(|(index, piece)| members[piece.source.script].push(index));
    let mentions: Vec<BTreeSet<String>> =
        pieces.iter().map(|piece| names_in(&piece.text)).collect();
    let providing: BTreeSet<usize> = providers
        .values()
        .flatten()
        .map(|(index, _)| pieces[*index].source.script)
        .collect();
    let only_runs = |script: &usize| !providing.contains(script);
    let mut first_to_last: Vec<usize> = (0..scripts).collect();
    first_to_last.sort_by_cached_key(only_runs);
    let mut places = vec![0; scripts];
    first_to_last
        .iter()
        .enumerate()
        .for_each(|(place, &script)| places[script] = place);
    let needed = |place: usize| {
        let own = &members[first_to_last[place]];
        let needed = pieces_needed(pieces, &providers, &mentions, own);
        needed
            .into_iter()
            .map(|index| places[pieces[index].source.script])
            .collect()
    };
    let mut order = vec![0; scripts];
    after_what_they_need(scripts, needed)
        .into_iter()
        .enumerate()
        .for_each(|(rank, place)| order[first_to_last[place]] = rank);
    order
}

/// What must have run before a script: what its definitions name, and what its blocks may reach.
fn pieces_needed(
    pieces: &[Piece],
    providers: &Providers,
    mentions: &[BTreeSet<String>],
    own: &[usize],
) -> BTreeSet<usize> {
    let of = |name: &String| {
        let all = providers.get(name).map_or(&[][..], Vec::as_slice);
        let own_stage = all
            .iter()
            .filter(|(index, _)| own.contains(index))
            .map(|(_, stage)| *stage)
            .min()
            .unwrap_or(u8::MAX);
        all.iter()
            .filter(move |(_, stage)| *stage < own_stage)
            .map(|(index, _)| *index)
            .collect::<Vec<_>>()
    };
    let mut needed: BTreeSet<usize> = own
        .iter()
        .flat_map(|&index| names_in(&pieces[index].needs))
        .flat_map(|name| of(&name))
        .collect();
    let mut waiting: Vec<usize> = own
        .iter()
        .copied()
        .filter(|&index| runs(&pieces[index]))
        .collect();
    let mut reached = BTreeSet::new();
    while let Some(index) = waiting.pop() {
        let named = mentions[index].iter().flat_map(|name| {
            providers
                .get(name)
                .into_iter()
                .flatten()
                .map(|(index, _)| *index)
                .filter(|index| own.contains(index))
                .chain(of(name))
        });
        waiting.extend(named.filter(|&other| reached.insert(other) && !runs(&pieces[other])));
    }
    needed.extend(reached);
    needed
}

/// The later definitions that a definition cannot be made without, and the `DROP` that clears the
/// way for it.
fn definitions_needed(pieces: &[Piece], providers: &Providers, index: usize) -> Vec<usize> {
    let piece = &pieces[index];
    if !piece.drops.is_empty() || piece.role == Role::Neutral {
        return Vec::new();
    }
    let first = |name: &String| {
        providers
            .get(name)?
            .first()
            .map(|(first, _)| *first)
            .filter(|&first| !runs(&pieces[first]))
    };
    if runs(piece) {
        return names_in(&callbacks_in(&piece.text))
            .iter()
            .filter_map(first)
            .collect();
    }
    let mut needed: Vec<usize> = names_in(&piece.needs).iter().filter_map(first).collect();
    let is_cleared_by = |other: &usize| {
        pieces[*other]
            .drops
            .iter()
            .any(|name| piece.provides.contains(name))
    };
    needed.extend(
        (0..index)
            .rev()
            .take_while(|&other| {
                pieces[other].source.script == piece.source.script && !piece.provides.is_empty()
            })
            .find(is_cleared_by),
    );
    needed
}

/// Oracle lets a callback be registered before it exists.
fn callbacks_in(text: &str) -> String {
    let text = text.to_lowercase();
    let names = text
        .split("plsql://")
        .skip(1)
        .filter_map(|rest| rest.split(['?', '\'']).next());
    names.collect::<Vec<_>>().join(" ")
}

/// Oracle replaces a routine whatever its parameters, and PostgreSQL would keep both. Between two
/// scripts, nobody has said which is meant.
pub(super) fn note_replacements(pieces: &mut [Piece]) {
    let mut earlier: HashMap<String, (usize, String)> = HashMap::new();
    for index in 0..pieces.len() {
        let code = &pieces[index].source.unit.code;
        let name = if matches!(pieces[index].source.tree, Tree::Package(_)) {
            pieces[index].provides.first()
        } else {
            pieces[index].provides.last()
        };
        let (Some(name), true) = (
            name.cloned(),
            code.key(0) == "create" && !code.has("plpgsql") && pieces[index].role != Role::Neutral,
        ) else {
            continue;
        };
        let heading = code
            .path(
                0..(0..code.len())
                    .find(|&at| among("is as", code.key(at)))
                    .unwrap_or(0),
            )
            .replace("orreplace", "");
        let Some((before, old_heading)) = earlier.insert(name.clone(), (index, heading.clone()))
        else {
            continue;
        };
        let (other, piece) = (pieces[before].source, &mut pieces[index]);
        if other.script != piece.source.script {
            let message = format!(
                "{} defines this too, and the one that runs later wins",
                other.unit.place()
            );
            piece.findings.push(Diagnostic::warning(
                piece.line(),
                message,
                "keep only the one that is meant",
            ));
        }
        if old_heading != heading
            && piece.objects.iter().any(|object| object.kind == "routine")
            && !matches!(piece.source.tree, Tree::Package(_))
        {
            piece
                .text
                .insert_str(0, &format!("DROP ROUTINE IF EXISTS {name};\n"));
        }
    }
}
