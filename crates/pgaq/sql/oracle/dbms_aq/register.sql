-- Has the daemon call a procedure for each message. A registration is a pgaq callback in the mode
-- 'notify', whose context holds what Oracle would pass to the procedure.
create or replace procedure dbms_aq.register(reg_list sys.aq$_reg_info[], reg_count numeric)
language plpgsql as $$
declare
  info sys.aq$_reg_info;
  target record;
  adapter text;
  context jsonb;
begin
  for info in select * from unnest(reg_list) limit reg_count loop
    target := pgaq_oracle.registration_target(info);
    if exists (
      select from pgaq.callbacks c
      where c.queue = target.queue and c.consumer is not distinct from target.consumer
        and lower(c.context ->> 'callback') is distinct from lower(info.callback))
    then
      perform pgaq_oracle.unsupported(target.queue, 'a second callback for one consumer',
        'Unregister the first, or add a subscriber for each.');
    end if;

    adapter := pgaq_oracle.adapt_callback(
      target.queue, pgaq_oracle.callback_procedure(info.callback));
    select to_jsonb(info) || jsonb_build_object(
      'queue_name', format('"%s"."%s"', q.owner, q.shown_name),
      'consumer_name', pgaq_oracle.shown(target.consumer))
    into context
    from pgaq_oracle.visible_queues q where q.name = target.queue;
    perform pgaq.register_callback(
      target.queue, adapter, target.consumer, context, mode => 'notify');
  end loop;
end $$;
