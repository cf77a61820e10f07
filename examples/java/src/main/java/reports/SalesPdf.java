package reports;

import com.lowagie.text.Document;
import com.lowagie.text.Paragraph;
import com.lowagie.text.pdf.PdfPTable;
import com.lowagie.text.pdf.PdfWriter;
import java.io.ByteArrayOutputStream;
import java.math.BigDecimal;
import java.util.List;

/** A region's sales as a table, with their total. */
final class SalesPdf {
    private static final float GAP_IN_POINTS = 12;

    private SalesPdf() {
    }

    static byte[] render(String region, List<Sale> sales) {
        PdfPTable table = new PdfPTable(2);
        table.setSpacingBefore(GAP_IN_POINTS);
        for (Sale sale : sales) {
            table.addCell(sale.product());
            table.addCell(sale.amount().toPlainString());
        }
        table.addCell("Total");
        table.addCell(sales.stream().map(Sale::amount).reduce(BigDecimal.ZERO, BigDecimal::add).toPlainString());

        ByteArrayOutputStream pdf = new ByteArrayOutputStream();
        try (Document document = new Document()) {
            PdfWriter.getInstance(document, pdf);
            document.open();
            document.add(new Paragraph("Sales in the region " + region));
            document.add(table);
        }
        return pdf.toByteArray();
    }
}
