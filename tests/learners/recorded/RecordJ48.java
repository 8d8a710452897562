import java.io.FileReader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import weka.classifiers.trees.J48;
import weka.core.Instances;
import weka.core.Utils;

/** Prints, as JSON, J48's printed tree and probabilities for an ARFF file, in three settings. */
public class RecordJ48 {
  public static void main(String[] arguments) throws Exception {
    Instances table = new Instances(new FileReader(arguments[0]));
    table.setClassIndex(table.numAttributes() - 1);
    int rows = Integer.parseInt(arguments[1]);
    String[][] settings = {{"default", ""}, {"unpruned", "-U"}, {"no_raising", "-S"}};
    System.out.printf("{\"tool\":\"Weka %s\",\"rows_predicted\":%d", weka.core.Version.VERSION, rows);
    for (String[] setting : settings) {
      J48 tree = new J48();
      tree.setOptions(Utils.splitOptions(setting[1]));
      tree.buildClassifier(table);
      List<String> probabilities = new ArrayList<>();
      for (int row = 0; row < rows; row++) {
        double[] exact = tree.distributionForInstance(table.instance(row));
        probabilities.add(Arrays.toString(Arrays.stream(exact).map(p -> Math.rint(p * 1e7) / 1e7).toArray()));
      }
      String text = tree.toString().replace("\n", "\\n").replace("\t", " ");
      System.out.printf(
          ",\"%s\":{\"leaves\":%d,\"text\":\"%s\",\"proba\":%s}",
          setting[0], (int) tree.measureNumLeaves(), text, probabilities);
    }
    System.out.println("}");
  }
}
