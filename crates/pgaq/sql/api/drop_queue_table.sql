create or replace function pgaq.drop_queue_table(name text, force boolean default false)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  t pgaq_private.queue_tables;
  q pgaq_private.queues;
begin
  -- 1. Find the table, and see that it may go.
  perform pgaq_private.require_owner('drop a queue table');
  perform pgaq_private.lock_catalog();
  select * into t from pgaq_private.queue_tables known where known.name = drop_queue_table.name;
  if not found then
    raise exception 'queue table "%" does not exist', name
      using errcode = 'AQ008', hint = 'See pgaq.queue_tables.';
  elsif pgaq_private.is_default_table(t.id) then
    raise exception 'the default queue table cannot be dropped'
      using errcode = 'AQ010', hint = 'Drop its queues instead.';
  end if;
  select * into q from pgaq_private.queues
  where table_id = t.id and id <> t.exception_queue_id limit 1;
  if found and force is not true then
    raise exception 'queue table "%" still holds queue "%"', name, q.name
      using errcode = 'AQ010', hint = 'Drop its queues first, or pass force => true.';
  end if;

  -- 2. Drop its queues, which may name each other as exception queues. The table's own goes last.
  update pgaq_private.queues set exception_queue_id = null where table_id = t.id;
  for q in
    select * from pgaq_private.queues where table_id = t.id order by id = t.exception_queue_id
  loop
    perform pgaq_private.check_removable(q);
    if pgaq_private.is_ring(q) then
      perform pgaq_private.ring_drop(q);
    else
      perform pgaq_private.before_dropping_messages(q, null);
      perform pgaq_private.abandon_lanes(q);
    end if;
    perform pgaq_private.remove_queue(q);
  end loop;

  -- 3. Drop the table.
  delete from pgaq_private.queue_tables where id = t.id;
  perform pgaq_private.drop_table_store(t.id);
end $$;

comment on function pgaq.drop_queue_table is $doc$
Drops a queue table and its exception queue, with the dead letters in it.

With `force`, it drops the table's queues too. Only the owner of pgaq may call it. Raises `AQ008` if
there is no such table, and `AQ010` for the default table, or for one that is still in use.
$doc$;
