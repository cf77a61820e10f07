import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;

/**
 * Takes report requests. One transaction removes the request, writes the report's row and enqueues
 * the result for another database, so each happens exactly once, even if this process is killed.
 */
public final class ReportWorker {
    private record Request(long id, String region) {}

    public static void main(String[] args) throws SQLException {
        if (args.length == 0) {
            System.err.println("usage: ReportWorker JDBC_URL [--drain]");
            System.exit(2);
        }
        boolean drain = List.of(args).contains("--drain");
        try (Connection db = DriverManager.getConnection(args[0])) {
            // Under autocommit a dequeue is final: a request whose report failed would be lost.
            db.setAutoCommit(false);
            while (true) {
                Request request = dequeue(db, drain ? "0" : "5 seconds");
                if (request != null) {
                    handle(db, request);
                    continue;
                }
                db.commit(); // an empty dequeue may have moved dead messages
                if (drain) {
                    return;
                }
            }
        }
    }

    private static Request dequeue(Connection db, String wait) throws SQLException {
        String sql = "select id, payload ->> 'region' from pgaq.dequeue('report_requests', wait => ?::interval)";
        try (PreparedStatement dequeue = db.prepareStatement(sql)) {
            dequeue.setString(1, wait);
            ResultSet row = dequeue.executeQuery();
            return row.next() ? new Request(row.getLong(1), row.getString(2)) : null;
        }
    }

    private static void handle(Connection db, Request request) throws SQLException {
        try {
            writeReport(db, request);
            db.commit();
        } catch (SQLException | RuntimeException error) {
            db.rollback(); // this alone counts the attempt; what follows says why it failed
            System.err.println("request " + request.id() + " failed: " + error.getMessage());
            try (PreparedStatement note = db.prepareStatement("select pgaq.record_failure('report_requests', ?, ?)")) {
                note.setLong(1, request.id());
                note.setString(2, error.toString());
                note.execute();
            }
            db.commit();
        }
    }

    private static void writeReport(Connection db, Request request) throws SQLException {
        if (request.region() == null) {
            throw new IllegalArgumentException("the request names no region");
        }
        String sql = """
            with report as (
              insert into reports (request_id, region, orders, total)
              select ?, ?, count(*), coalesce(sum(amount), 0) from sales where region = ?
              returning *)
            select pgaq.enqueue('report_results', to_jsonb(report)) from report""";
        try (PreparedStatement report = db.prepareStatement(sql)) {
            report.setLong(1, request.id());
            report.setString(2, request.region());
            report.setString(3, request.region());
            report.execute();
        }
    }
}
