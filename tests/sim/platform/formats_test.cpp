#include "sim/platform/description.hpp"
#include "sim/text/quantity.hpp"
#include "tests/sim/platform/platform_files.hpp"

namespace egret {
namespace {

using JsonPlatform = PlatformFiles;
using XmlPlatforms = PlatformFiles;

std::shared_ptr<Platform> sample_platform(const std::string& name) {
  return platform_in(std::filesystem::path(EGRET_SOURCE_DIR) / "tests/samples" / name);
}

std::string full_zone(const std::string& body) { return "<zone id='z' routing='Full'>" + body + "</zone>"; }

TEST(Quantities, FollowSimGridsUnits) {
  EXPECT_EQ(parse_quantity("2.5Gf", Quantity::kSpeed), 2.5e9);
  EXPECT_EQ(parse_quantity("2 GiB", Quantity::kBytes), 2147483648.0);
  EXPECT_EQ(parse_quantity("10Gbps", Quantity::kBandwidth), 1.25e9);
  EXPECT_EQ(parse_quantity("10GBps", Quantity::kBandwidth), 1e10);
  EXPECT_EQ(parse_quantity("50us", Quantity::kTime), 50e-6);
  for (const char* bad : {"", "GB", "4G", "4Gb", "1,5GB", "nan", "1e999B"}) {
    EXPECT_EQ(parse_quantity(bad, Quantity::kBytes), std::nullopt) << bad;
  }
}

TEST_F(JsonPlatform, ReadsEveryKeyOfAClass) {
  const auto platform = sample_platform("dragonfly.json");
  const NodeClass& rack = platform->cluster().classes().at(1);
  EXPECT_EQ(std::tie(rack.count, rack.cores, rack.speed, rack.bandwidth), std::tuple(10, 16, 2.5e9, 12.5e9));
  EXPECT_EQ(rack.memory, Bytes{64} << 30);
  EXPECT_EQ(std::tie(rack.accelerators, rack.accelerator_speed), std::tuple(2, 1e12));
  EXPECT_EQ(std::tie(rack.idle_watts, rack.busy_watts, rack.price), std::tuple(100, 400.5, 1.25));
  EXPECT_EQ(platform->cluster().node_name(7), "rack-1");
  EXPECT_EQ(platform->background_load(5)->steps.at(1).load, 0.5);
  EXPECT_EQ(platform->background_load(5)->period, 7200);
  EXPECT_EQ(platform->background_load(6), nullptr);
}

TEST_F(JsonPlatform, SpeedFilesAreFoundBesideThePlatform) {
  const std::vector profiles{write("load.txt", "10 0.5\nPERIODICITY 60\n")};
  const auto file = write("p.json", R"({"classes": [{"count": 1, "speed_file": "load.txt"}]})");
  EXPECT_EQ(platform_in(file)->background_load(0)->period, 60);
  EXPECT_EQ(PlatformFile::read(file).referenced_files(), profiles);
  EXPECT_EQ(PlatformFile::read(write("p.xml", "<host id='a' speed_file='load.txt'/>")).referenced_files(), profiles);
  write("load.txt", "10 0.5\n5 1\n");
  EXPECT_TRUE(is_refused([&] { platform_in(file); }, "load.txt:2"));
}

TEST(SpeedProfiles, TellWhenTheLoadIsFull) {
  // Full from 8 to 12, from 18 to 22, and so on.
  const BackgroundLoad load = parse_speed_profile("2 1\n8 0\nPERIODICITY 10\n", "load.txt");
  EXPECT_FALSE(is_ever_full(load, 0, 8));
  EXPECT_TRUE(is_ever_full(load, 0, 8.5));
  EXPECT_TRUE(is_ever_full(load, 8, 8));
  EXPECT_TRUE(is_ever_full(load, 11, 11));
  EXPECT_FALSE(is_ever_full(load, 12, 18));
  EXPECT_TRUE(is_ever_full(parse_speed_profile("2 0\n8 1\nPERIODICITY 10\n", "load.txt"), 9, 13));
  EXPECT_FALSE(is_ever_full(parse_speed_profile("2 0\n8 1\n", "load.txt"), 9, 1e9));
}

TEST_F(JsonPlatform, CanBeResized) {
  Settings settings;
  settings.assign("platform.nodes=1024");
  settings.assign("platform.latency=0.5");
  const auto torus = json(R"({"classes": [{"count": 75}, {"count": 25}],
                                  "network": {"topology": "torus", "dimensions": [10, 10]}})",
                          settings);
  EXPECT_EQ(torus->cluster().classes()[1].count, 256);
  EXPECT_EQ(torus->physical_neighbours()->front(), (std::vector{1, 31, 32, 992}));
  EXPECT_EQ(torus->route(0, 33).latency, 1);
  const auto tree =
      json(R"({"classes": [{"count": 4}], "network": {"topology": "fat-tree", "down": [2, 2]}})", settings);
  EXPECT_EQ(tree->route(0, 1023).hops, 4);
}

TEST_F(JsonPlatform, NamesThePathOfEachMistake) {
  for (const auto& mistake : std::vector<std::pair<std::string, std::string>>{
           {R"([{"count": 2, "corse": 4}])", "classes[0]: unknown key 'corse'; did you mean 'cores'?"},
           {R"([{"count": "many"}])", "classes[0].count: expected a number"},
           {R"([{"count": 2, "speed": 0}])", "classes[0].speed"},
           {R"([{"count": 2, "memory": 64}])", "64GiB"},
           {R"([{"count": 2000000000}])", "classes[0].count: expected at most"},
           {R"([{"count": 1000000, "cores": 1000000}])", "past the limit"},
           {R"([{"count": 1, "name": "a"}, {"count": 1, "name": "a"}])", "classes[1]: another class"},
           {R"([])", "no compute node"},
           {R"([{"count": 5}], "network": {"topology": "taurus"})", "did you mean 'torus'?"},
           {R"([{"count": 5}], "network": {"topology": "torus", "dimensions": [2, 2]})",
            "has 4 nodes, but the classes have 5"},
           {R"([{"count": 5}], "network": {"topology": "fat-tree", "down": [2, 2]})", "network.down"}}) {
    EXPECT_TRUE(is_refused([&] { json("{\"classes\": " + mistake.first + "}"); }, mistake.second));
  }
}

TEST_F(XmlPlatforms, BatsimsMasterDoesNotCompute) {
  in_child([&] {
    const auto platform = sample_platform("batsim_platform.xml");
    platform->prepare_routes();
    const NodeClass& nodes = platform->cluster().classes().at(0);
    EXPECT_EQ(platform->cluster().node_count(), 4);
    EXPECT_EQ(std::tie(nodes.speed, nodes.idle_watts, nodes.busy_watts, nodes.bandwidth),
              std::tuple(1e9, 95, 190, 125e6));
    EXPECT_NEAR(platform->route(0, 3).latency, 600e-6, 1e-15);
    EXPECT_EQ(platform->physical_neighbours(), std::nullopt);
  });
}

TEST_F(XmlPlatforms, HostsFallIntoClassesAndKeepTheirProfiles) {
  in_child([&] {
    write("load.txt", "0 0.75\n3600 0.5\nLOOPAFTER 1800\n");
    const auto platform =
        xml(full_zone("<host id='master_host' speed='1f'/><host id='z1' speed='2Gf' speed_file='load.txt'/>"
                      "<host id='b' speed='1Gf' core='4'><prop id='memory' value='8GiB'/></host>"
                      "<host id='a' speed='2Gf'/>"));
    EXPECT_EQ(platform->cluster().node_name(0) + platform->cluster().node_name(1) + platform->cluster().node_name(2),
              "z1ab");
    EXPECT_EQ(platform->cluster().core_count(), 6);
    EXPECT_EQ(platform->cluster().classes().at(1).memory, Bytes{8} << 30);
    EXPECT_EQ(platform->background_load(0)->steps.at(0).load, 0.25);
    EXPECT_EQ(platform->background_load(0)->period, 5400);
    EXPECT_TRUE(is_refused([&] { Hosts::of(platform)->build_with_routes(); }, "no usable route from 'z1' to 'a'"));
  });
}

TEST_F(XmlPlatforms, PropertiesGiveGpusFeaturesAndWeights) {
  in_child([&] {
    const auto platform =
        xml(full_zone("<host id='a' speed='1f'><prop id='accelerators' value='2'/><prop id='weight' value='7'/>"
                      "<prop id='accelerator_type' value='a100'/><prop id='features' value='ssd, ib'/></host>"
                      "<host id='b' speed='1f'/>"));
    const NodeClass& nodes = platform->cluster().classes().at(0);
    EXPECT_EQ(std::tie(nodes.accelerators, nodes.accelerator_type, nodes.weight), std::tuple(2, "a100", 7));
    EXPECT_EQ(nodes.features, (std::vector<std::string>{"ssd", "ib"}));
    EXPECT_TRUE(platform->cluster().classes().at(1).features.empty());
  });
}

TEST_F(XmlPlatforms, NodesOneLinkApartAreNeighbours) {
  in_child([&] {
    const auto line =
        xml("<zone id='z' routing='Floyd'><host id='a' speed='1f'/><host id='b' speed='1f'/><host id='c' speed='1f'/>"
            "<link id='ab' bandwidth='1Bps' latency='1s'/><link id='bc' bandwidth='1Bps' latency='1s' "
            "sharing_policy='SPLITDUPLEX'/>"
            "<route src='a' dst='b'><link_ctn id='ab'/></route>"
            "<route src='b' dst='c'><link_ctn id='bc' direction='UP'/></route></zone>");
    line->prepare_routes();
    EXPECT_EQ(line->physical_neighbours(), (std::vector<std::vector<NodeId>>{{1}, {0, 2}, {1}}));
    EXPECT_EQ(usual_links(*line, 2, 0), (std::vector<std::string>{"bc", "ab"}));
  });
}

TEST(XmlSurveys, GoByElementsAndNotByComments) {
  const auto survey = [](const std::string& body) { return survey_xml("p.xml", "<platform>" + body + "</platform>"); };
  const std::string torus = "<cluster topology='TORUS' topo_parameters='2,2'/>";
  EXPECT_TRUE(survey("<!-- <zone> -->" + torus).has_lone_topology);
  EXPECT_FALSE(survey("<AS>" + torus + "</AS>").has_lone_topology);
  EXPECT_FALSE(survey("<cluster/>").has_lone_topology);
  EXPECT_FALSE(survey("<!-- <!DOCTYPE platform> -->").has_doctype);
}

TEST_F(XmlPlatforms, NoMistakeReachesAnAbort) {
  const std::string cluster = "<cluster id='c' prefix='n' suffix='' speed='1Gf' bw='1GBps' lat='1us' ";
  for (const auto& mistake : std::vector<std::pair<std::string, std::string>>{
           {full_zone("<host id='a' speed='0f'/>"), "speed"},
           {full_zone("<host id='a' speed='fast'/>"), "fast"},
           {full_zone("<host id='a' speed='1f' core='0'/>"), "core"},
           {full_zone("<host id='a' speed='1f'/><host id='a' speed='1f'/>"), "'a'"},
           {full_zone("<host id='a' speed='1f'><prop id='role' value='master'/></host>"), "no compute node"},
           {full_zone("<host id='a' speed='1f'><prop id='wattage_per_state' value='100,120,200'/></host>"), "IDLE:"},
           {full_zone("<host id='a' speed='1f'/><route src='a' dst='b'/>"), "'b'"},
           {full_zone("<host id='a' speed='1f' speed_file='absent.txt'/>"), "absent.txt: cannot open"},
           {full_zone("<host id='a' speed='1f' state_file='off.txt'/>"), "p.xml:3: state_file"},
           {full_zone("<host id='a' speed='1f'>"), "p.xml:3: not valid XML"},
           {full_zone("<host id='a' speed='1f'/><link id='l' bandwidth='0Bps' latency='1s'/>"), "link 'l'"},
           {cluster + "radical='0-2000000000'/>", "limit of 1000000 hosts"},
           {cluster + "radical='0-2' topology='TORUS' topo_parameters='2,2'/>", "p.xml"},
           {"", "p.xml"}}) {
    EXPECT_TRUE(is_refused([&] { xml(mistake.first); }, mistake.second));
  }
  EXPECT_TRUE(is_refused([&] { platform_in(write("p.xml", "<platform version='4.1'/>")); }, "<!DOCTYPE"));
}

}  // namespace
}  // namespace egret
