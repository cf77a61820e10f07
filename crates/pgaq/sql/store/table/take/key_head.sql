-- The message whose turn it is among those of a key: one that was leased, else the oldest.
create or replace function pgaq_store.key_head(
  the_lane int, the_key text, gated_from bigint, clock timestamptz, out tid tid, out id bigint, out pos numeric, out ready boolean
) language plpgsql as $$
begin
  select d.ctid, d.id, d.pos, coalesce(d.due <= clock, true) into tid, id, pos, ready
  from (values (false), (true)) turn (unleased), lateral (
    select s.ctid, s.id, s.pos, s.due from pgaq_store.deliveries s
    where s.track = the_lane and s.key = the_key and s.died_in is null and (s.leased_until is null) = turn.unleased and s.id >= gated_from
      and (coalesce(s.expires_at > clock, true) or s.leased_until > clock)
    order by s.id limit 1) d
  limit 1;
end $$;

-- Lowers a cursor's gated_from to the leases that have committed since it was caught up: a message
-- that came late may be older than all that the cursor knows. The result serves t1_key_head only.
create or replace function pgaq_store.with_new_leases(the_lane int, c pgaq_private.cursor) returns pgaq_private.cursor
language plpgsql stable as $$
declare
  writers constant int8multirange := c.unseen - pgaq_private.unfinished_transactions();
begin
  if not isempty(writers) then
    c.unseen := c.unseen - writers;
    c.gated_from := least(c.gated_from, (
      select min(d.id) from unnest(writers) w, lateral (
        select id from pgaq_store.deliveries
        where track = the_lane and txid >= lower(w) and txid < upper(w) and leased_until is not null offset 0) d));
  end if;
  return c;
end $$;

-- The positions of the heads of the keys that a cursor keeps outside its ranges.
create or replace function pgaq_store.key_heads(the_lane int, c pgaq_private.cursor, clock timestamptz) returns nummultirange
language plpgsql as $$
begin
  if c.keys is null then
    return '{}'::nummultirange;
  end if;
  return (select coalesce(range_agg(numrange(h.pos, h.pos + 1)), '{}')
          from jsonb_object_keys(c.keys) key, pgaq_store.key_head(the_lane, key, c.gated_from, clock) h where h.ready);
end $$;
