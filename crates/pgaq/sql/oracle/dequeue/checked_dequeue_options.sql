-- The options with their defaults and a native consumer name, or Oracle's error for them.
-- Navigation stays null if it was; see pgaq_oracle.navigate.
create or replace function pgaq_oracle.checked_dequeue_options(
  q pgaq_oracle.queue, options dbms_aq.dequeue_options_t
) returns dbms_aq.dequeue_options_t language plpgsql as $$
begin
  -- 1. Fill in the defaults. To Oracle an empty text is null.
  options.dequeue_mode := coalesce(options.dequeue_mode, dbms_aq.remove());
  options.wait := coalesce(options.wait, dbms_aq.forever());
  options.correlation := nullif(options.correlation, '');
  options.consumer_name := pgaq_oracle.fold(nullif(options.consumer_name, ''));

  -- 2. They must suit the queue.
  if not q.dequeue_enabled then
    perform pgaq_oracle.fail(25226, format('queue "%s" is disabled for dequeue', q.name),
      'Start it with dbms_aqadm.start_queue.');
  elsif options.consumer_name is null and q.multiple_consumers then
    perform pgaq_oracle.fail(25231,
      format('queue "%s" has several consumers, and consumer_name is not set', q.name),
      'Name a subscriber or recipient.');
  elsif options.consumer_name is not null and q.kind = 'exception' then
    perform pgaq_oracle.fail(25243, format('consumer_name is set for exception queue "%s"', q.name),
      'Leave it null.');
  elsif options.consumer_name is not null and not q.multiple_consumers then
    perform pgaq_oracle.require_multiple_consumers(q);
  end if;

  -- 3. They must ask for nothing that pgaq lacks.
  if options.signature is not null then
    perform pgaq_oracle.unsupported(q.name, 'a signature', 'Carry it in the payload.');
  elsif options.dequeue_mode = dbms_aq.locked() and pgaq_oracle.is_immediate(options.visibility)
  then
    perform pgaq_oracle.unsupported(q.name, 'LOCKED with IMMEDIATE',
      'The lock would end at once: use ON_COMMIT, or BROWSE.');
  elsif q.grouped and options.dequeue_mode = dbms_aq.browse()
    and options.navigation = dbms_aq.next_transaction()
  then
    perform pgaq_oracle.unsupported(q.name, 'BROWSE with NEXT_TRANSACTION',
      'Use NEXT_MESSAGE, and read the property transaction_group.');
  end if;

  -- 4. Each must be one of its constants. The calls are spared where that is plain to see.
  if options.wait < dbms_aq.forever() then
    perform pgaq_oracle.check_choice(q.name, 'wait', options.wait, array[dbms_aq.forever()]);
  elsif options.dequeue_mode <> all(pgaq_oracle.dequeue_modes())
    or options.navigation <> all(pgaq_oracle.navigations())
    or options.visibility not in (dbms_aq.immediate(), dbms_aq.on_commit())
    or options.delivery_mode <> dbms_aq.persistent()
  then
    perform pgaq_oracle.check_choice(
      q.name, 'dequeue_mode', options.dequeue_mode, pgaq_oracle.dequeue_modes());
    perform pgaq_oracle.check_choice(
      q.name, 'navigation', options.navigation, pgaq_oracle.navigations());
    perform pgaq_oracle.check_visibility(q.name, options.visibility);
    perform pgaq_oracle.check_persistent(q.name, options.delivery_mode);
  end if;
  return options;
end $$;

create or replace function pgaq_oracle.dequeue_modes()
returns int[] language sql immutable as $$
  select array[dbms_aq.browse(), dbms_aq.locked(), dbms_aq.remove(), dbms_aq.remove_nodata()]
$$;

create or replace function pgaq_oracle.navigations()
returns int[] language sql immutable as $$
  select array[
    dbms_aq.first_message(), dbms_aq.next_transaction(), dbms_aq.next_message(),
    dbms_aq.first_message_multi_group(), dbms_aq.next_message_multi_group()]
$$;
