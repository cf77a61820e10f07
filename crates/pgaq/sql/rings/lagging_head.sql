-- Logical replication copies a ring's rows and not its sequences. The head is then behind the
-- rows, and a write would take a position that is in use or that the readers have passed.

-- What is wrong if the head is behind, or else null.
create or replace function pgaq_private.ring_head_lag(r pgaq_private.rings)
returns text language plpgsql as $$
declare
  -- A place has no upper bound, and all that lies before its last run has been written.
  last_used constant bigint := greatest(r.first_position - 1, pgaq_private.ring_last_stored(r), (
    select max(lower(run)) - 1 from pgaq_private.ring_readers_of(r), unnest(unread) run));
  head constant bigint := pgaq_private.ring_head(r);  -- read last, as writers may be at work
begin
  return case
    when head < last_used then format('is at %s, behind position %s', head, last_used)
  end;
end $$;

create or replace function pgaq_private.require_head_not_behind(r pgaq_private.rings)
returns void language plpgsql as $$
declare
  lag constant text := pgaq_private.ring_head_lag(r);
begin
  if lag is not null then
    raise exception 'ring "%": its rows were copied without its sequences, so % %',
      r.name, r.head, lag
      using errcode = 'object_not_in_prerequisite_state',
        hint = pgaq_private.how_to_copy_sequences();
  end if;
end $$;
