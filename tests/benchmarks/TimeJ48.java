import java.io.FileReader;
import weka.classifiers.trees.J48;
import weka.core.Instances;
import weka.core.Utils;

/** Prints [best seconds, leaves, first seconds] of J48, given its options and an ARFF file. */
public class TimeJ48 {
  public static void main(String[] arguments) throws Exception {
    Instances table = new Instances(new FileReader(arguments[1]));
    table.setClassIndex(table.numAttributes() - 1);
    double first = 0, best = Double.MAX_VALUE, total = 0, leaves = 0;
    for (int fit = 0; fit < 5 && total < 10; fit++) {
      J48 tree = new J48();
      tree.setOptions(Utils.splitOptions(arguments[0]));
      long start = System.nanoTime();
      tree.buildClassifier(table);
      double seconds = (System.nanoTime() - start) / 1e9;
      first = fit == 0 ? seconds : first;
      best = Math.min(best, seconds);
      total += seconds;
      leaves = tree.measureNumLeaves();
    }
    System.out.println("[" + best + ", " + leaves + ", " + first + "]");
  }
}
