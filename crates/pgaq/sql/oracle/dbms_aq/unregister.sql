-- Undoes dbms_aq.register. The callback must be named as it was then, though in any letter case.
create or replace procedure dbms_aq.unregister(reg_list sys.aq$_reg_info[], reg_count numeric)
language plpgsql as $$
declare
  info sys.aq$_reg_info;
  target record;
begin
  for info in select * from unnest(reg_list) limit reg_count loop
    target := pgaq_oracle.registration_target(info);
    if not exists (
      select from pgaq.callbacks c
      where c.queue = target.queue and c.consumer is not distinct from target.consumer
        and lower(c.context ->> 'callback') = lower(info.callback))
    then
      perform pgaq_oracle.fail(24950,
        format('unregister failed: no registration of %s for %s', info.callback, info.name),
        'user_subscr_registrations lists them.');
    end if;
    perform pgaq.unregister_callback(target.queue, target.consumer);
  end loop;
end $$;
