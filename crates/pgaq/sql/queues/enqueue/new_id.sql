-- The id of a new message.
--
-- Logical replication copies rows and not sequences. In such a copy ids would start again at 1, and
-- be given to two messages. That is checked when the sequence gives 1, which costs later calls
-- next to nothing. The doctor finds a sequence that is behind in any other way.
create or replace function pgaq_private.new_id()
returns bigint language sql as $$
  select coalesce(nullif(nextval('pgaq_private.message_ids'), 1), pgaq_private.first_id())
$$;

create or replace function pgaq_private.last_message_id()
returns bigint language sql as $$
  select pgaq_private.counter_value('pgaq_private.message_ids')
$$;

create or replace function pgaq_private.first_id()
returns bigint language plpgsql as $$
declare
  queue constant text := (select min(name) from pgaq_private.queues_past_message_ids(unused => 1));
begin
  if queue is not null then
    perform setval('pgaq_private.message_ids', 1, false);  -- so that the next call comes here too
    raise exception 'queue "%": its rows were copied without the sequence %, which is behind them',
      queue, 'pgaq_private.message_ids'
      using errcode = 'object_not_in_prerequisite_state',
        hint = pgaq_private.how_to_copy_sequences();
  end if;
  return 1;
end $$;

-- The queues that hold an id which the sequence has yet to give. `unused` is an id that the caller
-- has drawn and not stored. Being stable, this sees only rows from before it reads the sequence.
create or replace function pgaq_private.queues_past_message_ids(unused bigint default null)
returns setof pgaq_private.queues language plpgsql stable as $$
declare
  last_given bigint := pgaq_private.last_message_id();
begin
  if last_given = unused then
    last_given := last_given - 1;
  end if;
  return query
    select * from pgaq_private.queues q
    where exists (
      select from pgaq_private.consumers_of(q) c, unnest(array[c.lane, -c.lane]) lane (number)
      where pgaq_store.has_id_past(q, lane.number, last_given));
end $$;

create or replace function pgaq_private.how_to_copy_sequences()
returns text language sql immutable as $$
  select 'Give each sequence in the schemas pgaq_private and pgaq_store the value that it has in '
    'the database that was copied.'
$$;
