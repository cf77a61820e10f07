-- The position of the first due row that does not stand behind another of its key. It locks
-- nothing. For a floor, marked rows are passed and blocked ones are not; for a waiter, the reverse.
create or replace function pgaq_store.first_in_turn(the_lane int, ranges nummultirange, gated_from bigint, clock timestamptz, for_floor boolean)
returns numeric language plpgsql as $$
declare
  passed_keys text[] := '{}'::text[];
  m record;
begin
  loop
    select d.* into m from unnest(ranges) r, lateral (
      select id, pos, case when gated then key end as key from pgaq_store.deliveries
      where lane = the_lane and pos >= lower(r) and pos < upper(r) and (key is null or key <> all(passed_keys))
        and coalesce(due <= clock, true) and coalesce(expires_at > clock, true)
        and case when for_floor then xmax = '0' else not (gated and pgaq_private.is_blocked(id)) end
      order by pos limit 1) d
    limit 1;
    if m.key is null or cardinality(passed_keys) >= pgaq_gate.limit_of('keys_in_a_batch') then
      return m.pos;
    end if;
    case (select sign(h.pos - m.pos) from pgaq_store.key_head(the_lane, m.key, gated_from, clock) h where h.ready)
      when 0 then return m.pos;
      when 1 then null;  -- its key's first message has a lower priority, and is still to come
      else passed_keys := passed_keys || m.key;
    end case;
    ranges := ranges * nummultirange(numrange(m.pos + 1, null));
  end loop;
end $$;

create or replace function pgaq_store.has_one_in_turn(q pgaq_private.queues, the_lane int) returns boolean
language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  c constant pgaq_private.cursor :=
    pgaq_store.catch_up(the_lane, case when not pg_is_in_recovery() then pgaq_private.floor_of(the_lane) end, clock);
begin
  return pgaq_store.first_in_turn(the_lane, c.ranges + pgaq_store.key_heads(the_lane, c, clock), c.gated_from, clock, for_floor => false)
    is not null;
end $$;
