-- Up to `wanted` of a scope's `most` places that nobody has locked, no lease is in, and are not
-- among those `used`. It keeps no lock. It is declared stable so that it is inlined.
--
-- The search starts at random, so it is short unless nearly all places are taken. Leases from
-- before the limit was set or lowered lie past the last place. Each of those keeps one of the first
-- free places empty.
create or replace function pgaq_store.free_places(
  the_scope bigint, most int, wanted int, used bigint[], clock timestamptz
) returns table (place bigint) language sql stable as $$
  select free.place
  from (
    select count(*) as leases,
      case count(*) when 0 then floor(random() * most)::bigint else 0 end as start
    from pgaq_private.leased_places l, pgaq_store.lease_of(l, clock)
    where l.place >= the_scope + most and l.place <= pgaq_private.last_place(the_scope)
      and l.scope = the_scope
  ) beyond, lateral (
    select p.place
    from (select the_scope + (beyond.start + generate_series(0, most - 1)) % most) p (place)
    where case when p.place <> all(used) and pgaq_private.is_unlocked(p.place)
      then (select true from pgaq_store.lease_in(p.place, clock)) is null end
    offset beyond.leases limit wanted) free
$$;

-- Whether a scope has a free place, for somebody who has none of its places.
create or replace function pgaq_store.has_free_place(the_scope bigint, most int, clock timestamptz)
returns boolean language plpgsql as $$
begin
  return exists (select from pgaq_store.free_places(the_scope, most, 1, '{}', clock));
end $$;
