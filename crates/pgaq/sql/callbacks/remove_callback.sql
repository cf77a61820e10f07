-- Deletes a locked callback. Its notices go too, and so do any that earlier callbacks left: a call
-- that is running holds its own notice, and is not waited for.
create or replace function pgaq_private.remove_callback(cb pgaq_private.callbacks)
returns void language plpgsql as $$
begin
  delete from pgaq_private.callbacks where id = cb.id;
  delete from pgaq_private.callback_notices where ctid = any(array(
    select n.ctid from pgaq_private.callback_notices n
    where n.callback_id not in (select id from pgaq_private.callbacks)
    for update skip locked));
end $$;
