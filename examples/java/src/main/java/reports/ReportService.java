package reports;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** With pgaq-jms among its dependencies, Spring Boot needs nothing but a data source. */
@SpringBootApplication
public class ReportService {
    public static void main(String[] arguments) {
        SpringApplication.run(ReportService.class, arguments);
    }
}
