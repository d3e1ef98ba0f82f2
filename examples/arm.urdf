<?xml version="1.0"?>
<!-- A small arm with a gripper, made of primitives so that it needs no mesh files. -->
<robot name="arm">
  <material name="white"><color rgba="0.92 0.92 0.9 1"/></material>
  <material name="orange"><color rgba="0.95 0.45 0.1 1"/></material>
  <material name="dark"><color rgba="0.18 0.19 0.22 1"/></material>

  <link name="base">
    <visual>
      <origin xyz="0 0 0.01"/><geometry><cylinder radius="0.11" length="0.02"/></geometry><material name="dark"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.06"/><geometry><cylinder radius="0.075" length="0.08"/></geometry><material name="white"/>
    </visual>
  </link>
  <link name="turret">
    <visual>
      <origin xyz="0 0 0.045"/><geometry><cylinder radius="0.065" length="0.09"/></geometry><material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.09" rpy="1.5708 0 0"/><geometry><cylinder radius="0.065" length="0.15"/></geometry><material name="orange"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.09" rpy="1.5708 0 0"/><geometry><cylinder radius="0.045" length="0.165"/></geometry><material name="dark"/>
    </visual>
  </link>
  <link name="upper_arm">
    <visual>
      <origin xyz="0 0 0.18"/><geometry><cylinder radius="0.042" length="0.36"/></geometry><material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.36" rpy="1.5708 0 0"/><geometry><cylinder radius="0.052" length="0.12"/></geometry><material name="orange"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.36" rpy="1.5708 0 0"/><geometry><cylinder radius="0.035" length="0.135"/></geometry><material name="dark"/>
    </visual>
  </link>
  <link name="forearm">
    <visual>
      <origin xyz="0 0 0.15"/><geometry><cylinder radius="0.032" length="0.3"/></geometry><material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.3" rpy="1.5708 0 0"/><geometry><cylinder radius="0.04" length="0.09"/></geometry><material name="orange"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.3" rpy="1.5708 0 0"/><geometry><cylinder radius="0.026" length="0.105"/></geometry><material name="dark"/>
    </visual>
  </link>
  <link name="hand">
    <visual>
      <origin xyz="0 0 0.04"/><geometry><cylinder radius="0.028" length="0.07"/></geometry><material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.085"/><geometry><box size="0.045 0.13 0.03"/></geometry><material name="dark"/>
    </visual>
  </link>
  <link name="left_finger">
    <visual>
      <origin xyz="0 0.006 0.035"/><geometry><box size="0.025 0.012 0.07"/></geometry><material name="white"/>
    </visual>
  </link>
  <link name="right_finger">
    <visual>
      <origin xyz="0 -0.006 0.035"/><geometry><box size="0.025 0.012 0.07"/></geometry><material name="white"/>
    </visual>
  </link>

  <joint name="pan" type="revolute">
    <parent link="base"/><child link="turret"/><origin xyz="0 0 0.1"/><axis xyz="0 0 1"/>
    <limit lower="-3" upper="3" effort="50" velocity="2"/>
  </joint>
  <joint name="shoulder" type="revolute">
    <parent link="turret"/><child link="upper_arm"/><origin xyz="0 0 0.09"/><axis xyz="0 1 0"/>
    <limit lower="-1.5" upper="1.5" effort="50" velocity="2"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/><origin xyz="0 0 0.36"/><axis xyz="0 1 0"/>
    <limit lower="-2.4" upper="2.4" effort="50" velocity="2"/>
  </joint>
  <joint name="wrist" type="revolute">
    <parent link="forearm"/><child link="hand"/><origin xyz="0 0 0.3"/><axis xyz="0 1 0"/>
    <limit lower="-2" upper="2" effort="50" velocity="2"/>
  </joint>
  <joint name="grip" type="prismatic">
    <parent link="hand"/><child link="left_finger"/><origin xyz="0 0 0.1"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="0.05" effort="50" velocity="2"/>
  </joint>
  <joint name="grip_mirror" type="prismatic">
    <parent link="hand"/><child link="right_finger"/><origin xyz="0 0 0.1"/><axis xyz="0 -1 0"/>
    <limit lower="0" upper="0.05" effort="50" velocity="2"/><mimic joint="grip"/>
  </joint>
</robot>
