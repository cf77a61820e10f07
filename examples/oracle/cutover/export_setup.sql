-- Writes out the set-up of this user's queues, as a script for `pgaq convert`. Run it in Oracle:
--   sqlplus -s app@shop @export_setup.sql > setup.sql
-- The payloads' types, the links and the transformations are not in it.
set heading off pagesize 0 linesize 32767 trimspool on trimout on feedback off define off

select 'exec dbms_aqadm.create_queue_table(''"' || queue_table || '"'', '''
    || case when type in ('RAW', 'JSON') then type else object_type end
    || ''', sort_list => ''' || replace(replace(sort_order, 'ENQUEUE_TIME', 'ENQ_TIME'), ' ')
    || ''', multiple_consumers => ' || decode(recipients, 'MULTIPLE', 'true', 'false')
    || ', message_grouping => dbms_aqadm.' || message_grouping || ')'
from user_queue_tables
order by queue_table;

-- A queue table makes its own exception queue, AQ$_<table>_E.
select 'exec dbms_aqadm.create_queue(''"' || name || '"'', ''"' || queue_table
    || '"'', queue_type => dbms_aqadm.' || queue_type
    || ', max_retries => ' || nvl(max_retries, 0) || ', retry_delay => ' || nvl(retry_delay, 0)
    || ', retention_time => ' || decode(trim(retention), 'FOREVER', 'dbms_aqadm.infinite', retention)
    || ')'
from user_queues
where substr(name, 1, 4) <> 'AQ$_'
order by name;

select 'exec dbms_aqadm.add_subscriber(''"' || queue_name || '"'', sys.aq$_agent('''
    || nvl2(consumer_name, '"' || consumer_name || '"', null) || ''', ''' || address
    || ''', null), rule => ''' || replace(replace(rule, '''', ''''''), chr(10), ' ')
    || ''', transformation => ''' || transformation
    || ''', queue_to_queue => ' || lower(queue_to_queue) || ')'
from user_queue_subscribers
order by queue_name, consumer_name, address;

select 'exec dbms_aqadm.start_queue(''"' || name
    || '"'', enqueue => ' || decode(trim(enqueue_enabled), 'YES', 'true', 'false')
    || ', dequeue => ' || decode(trim(dequeue_enabled), 'YES', 'true', 'false') || ')'
from user_queues
where 'YES' in (trim(enqueue_enabled), trim(dequeue_enabled))
order by name;

-- Schedules and callbacks would set to work on the first message that arrives. So they are
-- comments, for you to run once the import has been checked.
select '-- exec dbms_aqadm.schedule_propagation(''"' || qname || '"'', '''
    || nullif(destination, 'AQ$_LOCAL') || ''', duration => ' || nvl(to_char(propagation_window), 'null')
    || ', next_time => ''' || replace(next_time, '''', '''''') || ''', latency => ' || nvl(latency, 60)
    || ')'
from user_queue_schedules
order by qname, destination;

select '-- exec dbms_aq.register(sys.aq$_reg_info_list(sys.aq$_reg_info(''' || subscription_name
    || ''', dbms_aq.namespace_aq, ''' || location_name || ''', ''' || rawtohex(user_context)
    || ''')), 1)'
from user_subscr_registrations
where lower(location_name) like 'plsql:%'
order by subscription_name;

exit
