package reports;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.util.List;
import java.util.Map;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.stereotype.Component;

/**
 * One transaction removes a request, stores its report and announces it. So each of these happens once, even if the
 * process is killed. If the listener throws, none of them happens, and the request is tried again.
 */
@Component
class ReportListener {
    private final JdbcClient database;
    private final JmsTemplate jms;

    /** The SQL type {@code report_request}. */
    record Request(String region) {
    }

    ReportListener(JdbcClient database, JmsTemplate jms) {
        this.database = database;
        this.jms = jms;
    }

    @JmsListener(destination = "report_requests")
    void render(Message message) throws JMSException {
        String region = message.getBody(Request.class).region();
        List<Sale> sales = database.sql("select product, amount from sales where region = ? order by product")
                .param(region).query(Sale.class).list();
        if (sales.isEmpty()) {
            throw new IllegalArgumentException("there are no sales in the region " + region);
        }

        byte[] pdf = SalesPdf.render(region, sales);

        long id = database.sql("insert into reports (request, region, attempt, pdf) values (?, ?, ?, ?) returning id")
                .params(message.getJMSMessageID(), region, message.getIntProperty("JMSXDeliveryCount"), pdf)
                .query(Long.class).single();
        jms.convertAndSend("finished_reports", Map.of("report", id, "region", region));
    }
}
