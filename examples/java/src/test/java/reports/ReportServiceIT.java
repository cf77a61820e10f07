package reports;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.lowagie.text.pdf.PdfReader;
import com.lowagie.text.pdf.parser.PdfTextExtractor;
import java.io.File;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** Runs the jar as the README does, on the server at PGAQ_TEST_URL. */
class ReportServiceIT {
    private static final int WORKERS = 3;
    private static final int REQUESTS = 30;
    private static final Duration PATIENCE = Duration.ofMinutes(5);
    private static final File LOG = new File("target/workers.log");

    private final URI server = URI.create(System.getenv("PGAQ_TEST_URL"));
    private final String name = "reports_" + UUID.randomUUID().toString().replace("-", "");
    private final JdbcTemplate admin =
            new JdbcTemplate(new DriverManagerDataSource(jdbcUrl(server.getPath().substring(1))));
    private final SingleConnectionDataSource connection = new SingleConnectionDataSource(jdbcUrl(name), true);
    private final JdbcTemplate office = new JdbcTemplate(connection);
    private final List<Process> workers = new ArrayList<>();

    private String jdbcUrl(String database) {
        return "jdbc:postgresql://%s:%d/%s?user=%s".formatted(
                server.getHost(), server.getPort(), database, server.getUserInfo().replaceFirst(":", "&password="));
    }

    @BeforeEach
    void createDatabase() throws Exception {
        Files.deleteIfExists(LOG.toPath());
        admin.execute("create database " + name);
        assertEquals(0, start(System.getenv("PGAQ_BIN"), "--database-url", server.resolve(name).toString(), "install")
                .waitFor());
        office.execute(Files.readString(Path.of("reports.sql")));
    }

    @AfterEach
    void dropDatabase() {
        workers.forEach(Process::destroyForcibly);
        connection.destroy();
        admin.execute("drop database " + name + " with (force)");
    }

    @Test
    void eachReportIsStoredOnceThoughAWorkerIsKilled() throws Exception {
        office.queryForList("select pgaq.enqueue('report_requests', '{\"region\": \"north\"}') "
                + "from generate_series(1, ?)", REQUESTS);
        try (Connection gate = new DriverManagerDataSource(jdbcUrl(name)).getConnection()) {
            // Each worker renders one report, and then waits here to store it.
            gate.setAutoCommit(false);
            gate.createStatement().execute("lock table reports in share mode");
            for (int i = 0; i < WORKERS; i++) {
                workers.add(start(Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-jar", "target/reports.jar",
                        "--spring.datasource.url=" + jdbcUrl(name)));
            }
            await(WORKERS, "select count(*) from pg_stat_activity "
                    + "where datname = current_database() and wait_event = 'relation'");
            workers.remove(0).destroyForcibly().waitFor();
        }
        office.execute("select pgaq.enqueue('report_requests', '{\"region\": \"west\"}')");

        await(1, "select count(*) from pgaq.dead_letters('report_requests') "
                + "where attempts = 3 and last_error like '%no sales in the region west%'");
        await(0, "select count(*) from pgaq.messages('report_requests') where state <> 'dead'");
        assertEquals(REQUESTS, number("select count(*) from reports"));
        assertEquals(REQUESTS, number("select count(distinct request) from reports"));
        assertEquals(List.of(2), office.queryForList("select attempt from reports where attempt > 1", Integer.class));
        assertEquals(office.queryForList("select id from reports order by 1", Long.class), office.queryForList(
                "select (payload ->> 'report')::bigint from pgaq.messages('finished_reports') order by 1", Long.class));

        byte[] pdf = office.queryForObject("select pdf from reports where attempt = 2", byte[].class);
        String text = new PdfTextExtractor(new PdfReader(pdf)).getTextFromPage(1);
        assertTrue(text.matches("(?s).*north.*Kettle.*Toaster.*Total\\s*200.00.*"), text);
    }

    private static Process start(String... command) throws Exception {
        return new ProcessBuilder(command).redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(LOG)).start();
    }

    private int number(String query) {
        return office.queryForObject(query, Integer.class);
    }

    private void await(int expected, String query) throws Exception {
        Instant deadline = Instant.now().plus(PATIENCE);
        while (number(query) != expected) {
            if (Instant.now().isAfter(deadline) || !workers.stream().allMatch(Process::isAlive)) {
                throw new AssertionError("waited in vain for " + query + "\n" + Files.readString(LOG.toPath()));
            }
            Thread.sleep(100);
        }
    }
}
