-- Sequences that are behind the rows that they number, as after logical replication, which does not
-- copy them.
create or replace function pgaq_gate.diagnose_sequences()
returns setof pgaq_gate.finding
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  return query
    with lagging (queue, sequence) as (
      -- 1. Those of messages and of rings, for the queues on which the caller has a right.
      select q.name::text, 'pgaq_private.message_ids'::regclass
      from pgaq_private.queues_past_message_ids() q
      where pgaq_private.may(q.rights, 'any')
      union all
      select q.name, r.head
      from pgaq_private.rings_named(null, null, 'any') q join pgaq_private.rings r using (id)
      where pgaq_private.ring_head_lag(r) is not null

      -- 2. Those of the catalog, which would give a new queue or consumer another's id or lane.
      union all
      select null, sequence::regclass from (values
        (pg_get_serial_sequence('pgaq_private.queues', 'id'),
          (select max(id) from pgaq_private.queues)),
        (pg_get_serial_sequence('pgaq_private.consumers', 'id'),
          (select max(id) from pgaq_private.consumers)),
        ('pgaq_private.lanes', greatest(
          (select max(lane) from pgaq_private.queues),
          (select max(lane) from pgaq_private.consumers)))
      ) catalog (sequence, highest)
      where highest > pgaq_private.counter_value(sequence::regclass)
    )
    select 'critical', 'sequence_behind', queue, null,
      format('The sequence %s is behind the rows%s, as after a copy that left sequences out.',
        sequence, ' of "' || queue || '"'),
      pgaq_private.how_to_copy_sequences()
    from lagging;
end $$;
