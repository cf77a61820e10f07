-- Has the server notice a killed worker even in mid-statement, and let go of its messages. It is
-- set for the transaction, since a pooler would hand a session's setting to others.
create or replace function pgaq_private.watch_client() returns void language plpgsql as $$
begin
  perform set_config('client_connection_check_interval', '250ms', true);
exception when invalid_parameter_value then
  null;  -- Servers on Windows, and 14 on any system but Linux, refuse the setting.
end $$;
