//! Making and dropping links and routes.

use rusqlite::{OptionalExtension, params};

use super::state::fresh_token;
use crate::ring::{Ring, check_name};
use crate::{Edge, Error, Result};

/// Which way messages go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From the file to the server.
    Push,
    /// From the server to the file.
    Pull,
}

/// What tells a route from the file's others.
#[derive(Clone, Copy, Debug)]
pub struct RouteName<'a> {
    /// Which way it leads.
    pub direction: Direction,
    /// The ring in the file.
    pub ring: &'a str,
    /// The link to the server.
    pub link: &'a str,
    /// The queue or ring on the server.
    pub far_queue: &'a str,
}

/// The settings of a route.
#[derive(Clone, Copy, Debug, Default)]
pub struct NewRoute<'a> {
    /// The subscriber on the server whose messages it pulls, or the only one that it pushes to.
    pub far_consumer: Option<&'a str>,
    /// What the server calls this edge. The default is the file's name and a few random digits.
    pub name: Option<&'a str>,
    /// Whether it waits to be enabled.
    pub disabled: bool,
}

impl Edge {
    /// Names a server. Gives false if the name is taken. The URL should hold no password.
    pub fn create_link(&self, name: &str, url: &str) -> Result<bool> {
        check_name(name)?;
        let insert = "insert into pgaq_links values (?1, ?2) on conflict do nothing";
        Ok(self.db.execute(insert, [name, url])? == 1)
    }

    /// A link's URL.
    pub fn link_url(&self, name: &str) -> Result<String> {
        let query = "select url from pgaq_links where name = ?1";
        let url = self.db.query_one(query, [name], |row| row.get(0));
        let absent = || Error::refused("AQ101", format!("link \"{name}\" does not exist"));
        url.optional()?.ok_or_else(absent)
    }

    /// Points a link at the same database under another URL.
    pub fn alter_link(&self, name: &str, url: &str) -> Result<()> {
        self.link_url(name)?;
        let update = "update pgaq_links set url = ?2 where name = ?1";
        self.db.execute(update, [name, url])?;
        Ok(())
    }

    /// Drops a link that no route uses.
    pub fn drop_link(&self, name: &str) -> Result<()> {
        self.link_url(name)?;
        let delete = "delete from pgaq_links
                      where name = ?1 and name not in (select link from pgaq_routes)";
        match self.db.execute(delete, [name])? {
            0 => Err(Error::refused("AQ010", "a route uses the link")),
            _ => Ok(()),
        }
    }

    /// Makes a route; gives false if there is one. It needs no connection.
    ///
    /// A route that pushes from a ring with one reader becomes that reader, and sends what is
    /// unread. On a ring with several it is one more, and sends every later message.
    pub fn create_route(&self, route: RouteName<'_>, new: NewRoute<'_>) -> Result<bool> {
        for name in [Some(route.far_queue), new.far_consumer, new.name] {
            name.map(check_name).transpose()?;
        }
        self.change(route.ring, |db, ring| {
            self.link_url(route.link)?;
            match self.direction_between(route)? {
                Some((_, direction)) if direction == route.direction => return Ok(false),
                Some(_) => {
                    let text = "a route leads the other way, so messages would go round for ever";
                    return Err(Error::refused("AQ006", text));
                }
                None => {}
            }
            let reader = match route.direction {
                Direction::Push => Some(self.reader_for(&ring, route)?),
                Direction::Pull => None,
            };
            let key = fresh_token(db)?;
            let file = self.path.file_stem().unwrap_or_default().display();
            let name = new
                .name
                .map_or_else(|| format!("{file}-{key:.6}"), str::to_owned);
            db.execute(
                "insert into pgaq_routes (ring_id, reader_id, link, far_queue, far_consumer, name,
                   enabled, key, token, start_position)
                 values (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?8,
                   (select position from pgaq_readers where id = ?2))",
                params![
                    ring.id,
                    reader,
                    route.link,
                    route.far_queue,
                    new.far_consumer,
                    name,
                    !new.disabled,
                    key
                ],
            )?;
            Ok(true)
        })
    }

    /// Lets a route run, or stops it.
    pub fn enable_route(&self, route: RouteName<'_>, enabled: bool) -> Result<()> {
        let update = "update pgaq_routes set enabled = ?2 where id = ?1";
        self.db
            .execute(update, params![self.route_id(route)?, enabled])?;
        Ok(())
    }

    /// Drops a route. What it had yet to push stays for a ring's only reader, and is otherwise lost.
    pub fn drop_route(&self, route: RouteName<'_>) -> Result<()> {
        self.change(route.ring, |db, ring| {
            let delete = "delete from pgaq_routes where id = ?1 returning reader_id";
            let reader: Option<i64> =
                db.query_one(delete, [self.route_id(route)?], |row| row.get(0))?;
            let free = match ring.multiple_consumers {
                true => "delete from pgaq_readers where id = ?1",
                false => "update pgaq_readers set is_route = 0 where id = ?1",
            };
            db.execute(free, [reader])?;
            Ok(())
        })
    }

    /// A route's `id` in the view `pgaq_route_status`.
    pub fn route_id(&self, route: RouteName<'_>) -> Result<i64> {
        match self.direction_between(route)? {
            Some((id, direction)) if direction == route.direction => Ok(id),
            _ => {
                let text = "there is no such route; `pgaq route list` shows them";
                Err(Error::refused("AQ103", text))
            }
        }
    }

    /// The id and direction of the route between these two, whichever way it leads.
    fn direction_between(&self, route: RouteName<'_>) -> Result<Option<(i64, Direction)>> {
        let query = "select id, direction = 'pull' from pgaq_route_status
                     where (ring, link, far_queue) = (?1, ?2, ?3)";
        let found = self
            .db
            .query_one(query, [route.ring, route.link, route.far_queue], |row| {
                let pulls = row.get(1)?;
                Ok((
                    row.get(0)?,
                    if pulls {
                        Direction::Pull
                    } else {
                        Direction::Push
                    },
                ))
            });
        Ok(found.optional()?)
    }

    fn reader_for(&self, ring: &Ring, route: RouteName<'_>) -> Result<i64> {
        let id = match ring.multiple_consumers {
            true => ring.add_reader(&self.db, &format!("{}@{}", route.far_queue, route.link))?,
            false => Some(ring.reader(&self.db, None)?.0),
        };
        let id = id.ok_or_else(|| Error::refused("AQ014", "a subscriber has the route's name"))?;
        let claim = "update pgaq_readers set is_route = 1, hold_reason = null where id = ?1";
        self.db.execute(claim, [id])?;
        Ok(id)
    }
}
