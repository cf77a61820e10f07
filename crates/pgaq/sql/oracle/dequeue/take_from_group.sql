-- One look at a grouped queue. pgaq hands a group over whole, and Oracle a message at a time.
--
-- So every take here has a condition, if only 'true'. That makes pgaq give just the messages asked
-- for, and hold the rest of their group for this transaction, which notes which group that is.
create or replace function pgaq_oracle.take_from_group(
  request pgaq_oracle.request, start pgaq_oracle.position, wanted int
) returns pgaq.message[] language plpgsql as $$
declare
  any_group constant text := 'true';
  q constant pgaq_oracle.queue := request.queue;
  consumer constant text := (request.options).consumer_name;
  navigation constant int := coalesce((request.options).navigation, dbms_aq.next_message());
  open_group constant bigint := pgaq_oracle.open_group(q.id, consumer);
  taken pgaq.message[];
begin
  if navigation in (dbms_aq.first_message_multi_group(), dbms_aq.next_message_multi_group()) then
    taken := pgaq_oracle.take(request, start, wanted, null, any_group);

  elsif open_group is not null and navigation = dbms_aq.next_message() then
    -- Go on in the open group, whose end is an error.
    taken := pgaq_oracle.take(request, start, wanted, null, 'group_id = ' || open_group);
    if taken = '{}' then
      perform pgaq_oracle.fail(25235,
        format('fetched all messages in the current transaction group of queue "%s"', q.name),
        'Commit, or go on with navigation NEXT_TRANSACTION.');
    end if;

  else
    -- The first message chooses the group, and any others must come from it.
    taken := pgaq_oracle.take(request, start, 1, null, case
      when open_group is not null and navigation = dbms_aq.next_transaction()
        then 'group_id <> ' || open_group
      else any_group
    end);
    if taken <> '{}' and wanted > 1 then
      start := row(null, null, taken[1].id, taken[1].priority);
      taken := taken
        || pgaq_oracle.take(request, start, wanted - 1, null, 'group_id = ' || taken[1].group_id);
    end if;
  end if;

  if taken <> '{}' then
    perform pgaq_oracle.save_open_group(q.id, consumer, taken[cardinality(taken)].group_id);
  end if;
  return taken;
end $$;
